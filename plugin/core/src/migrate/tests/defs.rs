use super::{Severity, assert_converts, assert_names};

#[test]
fn values_become_constants_of_the_same_type() {
    assert_converts(
        "const A = f(#N, #{N}, #{N}u, #{N}i, #{N}f, #{N}.0);",
        "const A = f(constants::N, constants::N, u32(constants::N), i32(constants::N), \
         f32(constants::N), (constants::N * 1.0));",
    );
}

#[test]
fn a_value_that_is_pasted_into_a_word_is_named() {
    for word in ["vec#{N}f", "#{N}.5", "0.#{N}", "#{A}#{B}"] {
        let source = format!("\nconst A = {word};");
        assert_eq!(assert_names(&source, Severity::Error, 2, "cannot paste"), source);
    }
}

#[test]
fn comparisons_that_have_a_flag_use_it() {
    for (comparison, flag) in [
        ("A == true", "A"),
        ("A != true", "!A"),
        ("A == false", "!A"),
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS >= 3", "AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_3"),
        ("AVAILABLE_STORAGE_BUFFER_BINDINGS <= 5", "!AVAILABLE_STORAGE_BUFFER_BINDINGS__GE_6"),
    ] {
        assert_converts(
            &format!("#if {comparison}\nconst B = 1;\n#endif"),
            &format!("@if({flag}) {{\nconst B = 1;\n}}"),
        );
    }
}

#[test]
fn a_comparison_around_statements_becomes_an_ordinary_if() {
    let source = "fn f() {\n#if N == 3\na();\n#else if N < -1\nb();\n#else\nc();\n#endif\n}";
    assert_eq!(
        assert_names(source, Severity::Warning, 2, "ordinary `if`"),
        "fn f() {\nif constants::N == 3 {\na();\n} else if constants::N < -1 {\nb();\n} else {\nc();\n}\n}"
    );
}

#[test]
fn any_other_comparison_is_named_and_cannot_compile() {
    let source = "fn f() {\n#if N == 3\nlet a = 1;\n#endif\n}";
    let text = assert_names(source, Severity::Error, 2, "`constants::N == 3`");
    assert_eq!(text, "fn f() {\n@if(constants::N == 3) {\nlet a = 1;\n}\n}");
    assert_names("#if N > 3\n#import game::noise\n#endif", Severity::Error, 1, "only flags");
    assert_names("struct S {\n#if N > 3\na: f32,\n#endif\n}", Severity::Error, 2, "only flags");
}

#[test]
fn a_define_is_applied_if_no_other_file_could_read_it() {
    assert_converts(
        "#define N 4\n#if N > 3\nconst A = #{N}u;\n#else\nconst A = 0;\n#endif",
        "// #define N 4\n@if(true) {\nconst A = 4u;\n} @else {\n/* const A = 0; */\n}",
    );
    assert_names("#ifdef A\n#define N\n#endif", Severity::Warning, 2, "whichever branch");
    let text = assert_names("#define N 4\n#import game::noise", Severity::Error, 1, "no `#define`");
    assert!(text.contains("#define N 4"));
}
