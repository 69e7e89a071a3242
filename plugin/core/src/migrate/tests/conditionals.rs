use super::{Severity, assert_converts, assert_names};

#[test]
fn declarations_and_statements_go_in_blocks() {
    assert_converts(
        "#ifndef A\nfn f() {\n  #ifdef B // b\n  let x = 1;\n  #else ifdef C\n  let x = 2;\n  #else\n  \
         let x = 3;\n  #endif\n}\n#endif",
        "@if(!A) {\nfn f() {\n  @if(B) { // b\n  let x = 1;\n  } @elif(C) {\n  let x = 2;\n  } @else {\n  \
         let x = 3;\n  }\n}\n}",
    );
}

#[test]
fn members_parameters_and_cases_get_an_attribute_each() {
    assert_converts(
        "struct S {\n#ifdef A\n  a: array<f32, 2>,\n  @size(8) b: f32\n#else\n  c: f32\n#endif\n}",
        "struct S {\n\n  @if(A) a: array<f32, 2>,\n  @if(A) @size(8) b: f32,\n\n  @if(!A) c: f32,\n\n}",
    );
    assert_converts(
        "fn f(\n#ifdef A\na: u32,\n#endif\n) { switch 1 {\n#ifdef A\ncase 1, 2: {}\n#endif\ndefault {} } }",
        "fn f(\n\n@if(A) a: u32,\n\n) { switch 1 {\n\n@if(A) case 1, 2: {}\n\ndefault {} } }",
    );
}

#[test]
fn a_choice_of_expressions_repeats_the_statement() {
    assert_converts(
        "fn f() {\n  // Sum.\n  let x = g(\n#ifdef A\n    1,\n#else\n    2,\n#endif\n  );\n}",
        "fn f() {\n  // Sum.\n  @if(A) {\n  let x = g(\n    1,\n  );\n  } @else {\n  let x = g(\n    2,\n  );\n  }\n}",
    );
}

#[test]
fn two_headers_over_one_body_repeat_the_body() {
    assert_converts(
        "@fragment\n#ifdef A\nfn f(a: A) {\n#else\nfn f() {\n#endif\n  g();\n}",
        "@if(A) {\n@fragment\nfn f(a: A) {\n  g();\n}\n} @else {\n@fragment\nfn f() {\n  g();\n}\n}",
    );
}

#[test]
fn a_conditional_else_repeats_its_if() {
    assert_converts(
        "fn f() {\nif a {}\n#ifdef A\nelse {}\n#endif\ng();\n}",
        "fn f() {\n@if(A) {\nif a {}\nelse {}\n} @else {\nif a {}\n}\ng();\n}",
    );
}

#[test]
fn a_branch_that_is_never_taken_becomes_a_comment() {
    assert_converts(
        "#ifdef 0\nfloat c;\n#ifdef A\n{\n#endif\n#else\nconst c = 1;\n#endif",
        "@if(false) {\n/* float c;\n#ifdef A\n{\n#endif */\n} @else {\nconst c = 1;\n}",
    );
}

#[test]
fn too_many_copies_are_named_and_the_rest_is_converted() {
    let terms: String = (0..6).map(|flag| format!("#ifdef F{flag}\n+ 1\n#endif\n")).collect();
    let source = format!("const A = 0\n{terms};\n#ifdef B\nconst B = 1;\n#endif");
    let text = assert_names(&source, Severity::Error, 2, "32 copies");
    assert_eq!(text, format!("const A = 0\n{terms};\n@if(B) {{\nconst B = 1;\n}}"));
}

#[test]
fn faulty_conditionals_are_named_and_left() {
    for (source, line, words) in [
        ("\n#ifdef A\nconst A = 1;", 2, "no `#endif`"),
        ("const A = 1;\n#endif", 2, "no `#if`"),
        ("#ifdef A\n#else\n#else\n#endif", 3, "no `#if`"),
        ("#ifdef A\n#elif B\n#endif", 2, "`#elif B`"),
        ("#if A\n#endif", 1, "`#if A`"),
        ("#ifdef A\nfn f() {\n#endif", 1, "cannot be parsed"),
    ] {
        assert_eq!(assert_names(source, Severity::Error, line, words), source);
    }
    let source = "#ifdef A && B\nconst A = 1;\n#endif";
    assert_eq!(assert_names(source, Severity::Warning, 1, "`&& B`"), "@if(A) {\nconst A = 1;\n}");
}
