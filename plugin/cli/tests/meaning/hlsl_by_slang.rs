//! Every intrinsic, operator and cast, over scalars, vectors and matrices, gives what slangc gives.
//!
//! Each is tried with literals, which glslang works out itself, and with values from a buffer.
//! slangc is given the same operation on each component alone wherever that is its meaning, since
//! it lacks some operations on matrices. `hlsl_by_rule` has what Slang defines in another way.

use crate::{GIVEN, HLSL_HEAD, agree, compile, judges::slang::Driver};

#[derive(Clone, Copy, PartialEq)]
enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    /// A float between 0 and 1, for functions that are not defined everywhere.
    Fraction,
}
use Scalar::{Bool, Float, Fraction, Int, Uint};

/// The rows and the columns. A vector has no rows, and a scalar has neither.
#[derive(Clone, Copy, PartialEq)]
struct Shape(usize, usize);

const SCALAR: Shape = Shape(0, 0);
const SHAPES: [Shape; 5] = [SCALAR, Shape(0, 3), Shape(2, 2), Shape(2, 3), Shape(1, 2)];

impl Shape {
    fn count(self) -> usize {
        self.0.max(1) * self.1.max(1)
    }

    fn of(self, scalar: Scalar) -> String {
        let name = match scalar {
            Bool => "bool",
            Int => "int",
            Uint => "uint",
            Float | Fraction => "float",
        };
        match self {
            SCALAR => name.to_owned(),
            Self(0, size) => format!("{name}{size}"),
            Self(rows, columns) => format!("{name}{rows}x{columns}"),
        }
    }

    /// What picks each component, row by row.
    fn components(self) -> Vec<String> {
        let pick = |index: usize| match self {
            SCALAR => String::new(),
            Self(0, _) => format!("[{index}]"),
            Self(_, columns) => format!("[{}][{}]", index / columns, index % columns),
        };
        (0..self.count()).map(pick).collect()
    }
}

/// One operand of an operation.
#[derive(Clone, Copy)]
struct Operand {
    scalar: Scalar,
    shape: Shape,
    /// Its place among the operands, which gives it values of its own.
    place: usize,
    is_literal: bool,
}

impl Operand {
    fn component(self, index: usize) -> String {
        let values = match self.scalar {
            Bool => ["true", "false", "false", "true", "true", "false", "true"],
            Int => ["-7", "3", "2", "-2", "9", "3", "5"],
            Uint => ["13u", "2u", "5u", "5u", "1u", "7u", "3u"],
            Float => ["-2.75", "1.5", "2.5", "-0.625", "3.25", "1.5", "5.0"],
            Fraction => ["0.25", "0.625", "0.875", "0.125", "0.5", "0.75", "0.375"],
        };
        let index = if self.shape == SCALAR { 0 } else { index };
        let value = values[(index + self.place) % values.len()];
        match self.scalar {
            _ if self.is_literal => format!("({value})"),
            Bool => format!("(given.x {} 1.0)", if value == "true" { "==" } else { "!=" }),
            scalar => format!("({value} * ({})given.x)", SCALAR.of(scalar)),
        }
    }

    fn whole(self) -> String {
        let components: Vec<_> =
            (0..self.shape.count()).map(|index| self.component(index)).collect();
        match self.shape {
            SCALAR => components.concat(),
            shape => format!("{}({})", shape.of(self.scalar), components.join(", ")),
        }
    }
}

/// One expression of ours, and an expression of Slang's for each of its components.
struct Case {
    ours: String,
    shape: Shape,
    theirs: Vec<String>,
}

/// Puts an operand in the place of each `$0`, `$1` and `$2`.
fn fill(form: &str, operands: &[Operand], text: impl Fn(Operand) -> String) -> String {
    let put = |form: String, operand: &Operand| {
        form.replace(&format!("${}", operand.place), &text(*operand))
    };
    operands.iter().fold(form.to_owned(), put)
}

/// The operands with these types, as literals and as values from the buffer.
fn operands(types: &[(Scalar, Shape)]) -> [Vec<Operand>; 2] {
    [true, false].map(|is_literal| {
        let operand = |(place, &(scalar, shape))| Operand { scalar, shape, place, is_literal };
        types.iter().enumerate().map(operand).collect()
    })
}

/// The cases for an operation that works on each component: in every shape, and with its first or
/// its last operand left a scalar. `forms` are ours and Slang's.
fn componentwise(forms: [&str; 2], scalars: &[Scalar]) -> Vec<Case> {
    let mut layouts: Vec<_> = SHAPES.iter().map(|shape| (*shape, None)).collect();
    if scalars.len() > 1 {
        layouts.extend([(Shape(0, 2), Some(0)), (Shape(2, 2), Some(scalars.len() - 1))]);
    }
    let mut cases = Vec::new();
    for (shape, lone) in layouts {
        let typed = |(place, scalar): (usize, &Scalar)| {
            (*scalar, if lone == Some(place) { SCALAR } else { shape })
        };
        let [literals, values] =
            operands(&scalars.iter().enumerate().map(typed).collect::<Vec<_>>());
        let component = |index| fill(forms[1], &values, |operand| operand.component(index));
        for operands in [&literals, &values] {
            let ours = fill(forms[0], operands, Operand::whole);
            cases.push(Case { ours, shape, theirs: (0..shape.count()).map(component).collect() });
        }
    }
    cases
}

/// The same for each of some forms that both languages share, and each list of scalars.
fn each(forms: impl IntoIterator<Item = String>, lists: &[&[Scalar]]) -> Vec<Case> {
    let of_form = |form: String| -> Vec<_> {
        lists.iter().flat_map(|scalars| componentwise([&form, &form], scalars)).collect()
    };
    forms.into_iter().flat_map(of_form).collect()
}

fn calls(names: &str, lists: &[&[Scalar]]) -> Vec<Case> {
    let arguments = ["$0", "$1", "$2"][..lists[0].len()].join(", ");
    each(names.split_whitespace().map(|name| format!("{name}({arguments})")), lists)
}

fn operators(names: &str, lists: &[&[Scalar]]) -> Vec<Case> {
    each(names.split(' ').map(|name| format!("$0 {name} $1")), lists)
}

/// The cases for an operation that slangc is given whole.
fn whole(form: &str, types: &[(Scalar, Shape)], shape: Shape) -> Vec<Case> {
    let [literals, values] = operands(types);
    let theirs = fill(form, &values, Operand::whole);
    let theirs: Vec<_> =
        shape.components().iter().map(|pick| format!("({theirs}){pick}")).collect();
    let case = |operands: &Vec<Operand>| Case {
        ours: fill(form, operands, Operand::whole),
        shape,
        theirs: theirs.clone(),
    };
    [literals, values].iter().map(case).collect()
}

/// A shader that runs one statement for each case.
fn shader(statements: &[String]) -> String {
    format!("{HLSL_HEAD}[numthreads(1, 1, 1)]\nvoid main()\n{{\n{}\n}}", statements.join("\n"))
}

/// Runs the cases, and gives a line for each that differs.
fn compare(driver: &Driver, cases: &[Case]) -> Vec<String> {
    let (mut ours, mut theirs, mut ranges, mut count) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let mut judged = std::collections::HashMap::new();
    for case in cases {
        let stores = (count..).zip(case.shape.components());
        let stores: String =
            stores.map(|(at, pick)| format!(" found[{at}] = result{pick};")).collect();
        ours.push(format!("{{ {} result = {};{stores} }}", case.shape.of(Float), case.ours));
        ranges.push(count..count + case.shape.count());
        count += case.shape.count();
        for expression in &case.theirs {
            judged.entry(expression).or_insert_with(|| {
                theirs.push(format!("found[{}] = (float)({expression});", theirs.len()));
                theirs.len() - 1
            });
        }
    }
    let module = match compile(&shader(&ours)) {
        Ok(module) => module,
        Err(error) => return vec![error],
    };
    let found = driver.compute_ours(module.spirv(), &GIVEN, count);
    let expected = driver.compute(&shader(&theirs), &GIVEN, theirs.len()).unwrap();
    let differs = |(case, range): (&Case, std::ops::Range<usize>)| {
        let expected: Vec<_> = case.theirs.iter().map(|theirs| expected[judged[theirs]]).collect();
        let found = &found[range];
        (!agree(found, &expected))
            .then(|| format!("{} gave {found:?}, not {expected:?}", case.ours))
    };
    cases.iter().zip(ranges).filter_map(differs).collect()
}

#[track_caller]
fn assert_as_slangc(groups: impl IntoIterator<Item = Vec<Case>>) {
    let (driver, cases) = (Driver::open(), groups.into_iter().flatten().collect::<Vec<_>>());
    let wrong: Vec<_> = cases.chunks(120).flat_map(|some| compare(&driver, some)).collect();
    assert!(wrong.is_empty(), "{} of {} differ:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
    println!("{} expressions agree", cases.len());
}

#[test]
fn arithmetic_and_comparisons() {
    let mixed: &[&[Scalar]] = &[&[Float, Float], &[Int, Int], &[Int, Float], &[Uint, Uint]];
    assert_as_slangc([
        operators("+ - * / < <= > >= == !=", mixed),
        operators("+ * <", &[&[Int, Uint], &[Float, Bool], &[Bool, Int]]),
        operators("%", &[&[Uint, Uint]]),
        // The sign of a remainder is the dividend's.
        componentwise(["$0 % $1", "fmod($0, $1)"], &[Float, Float]),
        componentwise(["$0 % $1", "$0 - $0 / $1 * $1"], &[Int, Int]),
        each(["-$0", "+$0"].map(String::from), &[&[Float], &[Int]]),
    ]);
}

#[test]
fn logic_and_bits() {
    assert_as_slangc([
        operators("&& || == !=", &[&[Bool, Bool]]),
        operators("& | ^", &[&[Int, Int], &[Uint, Uint], &[Bool, Bool]]),
        operators("<< >>", &[&[Int, Uint], &[Uint, Uint]]),
        each(["~$0".to_owned()], &[&[Int], &[Uint]]),
        each(["!$0".to_owned()], &[&[Bool], &[Int]]),
        each(
            ["$0 ? $1 : $2", "select($0, $1, $2)"].map(String::from),
            &[&[Bool, Float, Float], &[Bool, Int, Float]],
        ),
        calls("and or", &[&[Bool, Bool]]),
        calls("countbits reversebits firstbithigh firstbitlow", &[&[Uint]]),
        calls("firstbithigh firstbitlow", &[&[Int]]),
    ]);
}

#[test]
fn functions_of_each_component() {
    assert_as_slangc([
        calls("abs sign", &[&[Float], &[Int]]),
        calls(
            "atan ceil cos cosh degrees exp exp2 floor frac radians rcp round saturate sin sinh tan tanh \
             trunc isfinite isinf isnan asint asuint f32tof16",
            &[&[Float]],
        ),
        calls("acos asin log log10 log2 rsqrt sqrt", &[&[Fraction]]),
        calls("atan2 fmod ldexp step", &[&[Float, Float]]),
        calls("pow", &[&[Fraction, Float]]),
        calls("max min", &[&[Float, Float], &[Int, Int], &[Uint, Uint], &[Int, Float]]),
        calls("lerp", &[&[Float, Float, Fraction]]),
        calls("mad", &[&[Float; 3]]),
        // slangc's own is wrong for integers.
        componentwise(["mad($0, $1, $2)", "$0 * $1 + $2"], &[Int; 3]),
        componentwise(["mad($0, $1, $2)", "$0 * $1 + $2"], &[Uint; 3]),
        each(["clamp($0, $1, $1 + 2)".to_owned()], &[&[Float, Float], &[Int, Int], &[Uint, Uint]]),
        each(["smoothstep($0, $0 + 4.0, $1)".to_owned()], &[&[Float, Float]]),
        each(["asfloat(asuint($0))", "f16tof32(f32tof16($0))"].map(String::from), &[&[Float]]),
    ]);
}

#[test]
fn casts() {
    let mut groups = Vec::new();
    for (from, to) in [Bool, Int, Uint, Float]
        .into_iter()
        .flat_map(|from| [Bool, Int, Uint, Float].map(|to| (from, to)))
    {
        // A negative float has no unsigned value.
        let from = if (from, to) == (Float, Uint) { Fraction } else { from };
        let same = SHAPES.map(|shape| (shape, shape));
        let repeated = SHAPES.map(|shape| (SCALAR, shape));
        let cut = [
            (Shape(0, 4), Shape(0, 2)),
            (Shape(0, 3), SCALAR),
            (Shape(3, 3), Shape(2, 2)),
            (Shape(2, 3), SCALAR),
        ];
        let regrouped = [
            (Shape(0, 4), Shape(2, 2)),
            (Shape(2, 2), Shape(0, 4)),
            (Shape(0, 3), Shape(3, 1)),
            (Shape(1, 2), Shape(0, 2)),
        ];
        for (given, shape) in [&same[..], &repeated, &cut, &regrouped].concat() {
            // A matrix that is cut short keeps its upper left corner.
            let source = |index: usize| match given.0 > 0 && shape.0 > 0 {
                true => index / shape.1 * given.1 + index % shape.1,
                false => index,
            };
            let [literals, values] = operands(&[(from, given)]);
            let theirs =
                |index| format!("({}){}", SCALAR.of(to), values[0].component(source(index)));
            let case = |operand: Operand| Case {
                ours: format!("({}){}", shape.of(to), operand.whole()),
                shape,
                theirs: (0..shape.count()).map(theirs).collect(),
            };
            groups.push(vec![case(literals[0]), case(values[0])]);
        }
    }
    assert_as_slangc(groups);
}

#[test]
fn products_and_geometry() {
    let [two, three, four] = [2, 3, 4].map(|size| Shape(0, size));
    let mut groups = Vec::new();
    for scalar in [Float, Int] {
        for (left, right, result) in [
            (SCALAR, SCALAR, SCALAR),
            (SCALAR, three, three),
            (Shape(2, 3), SCALAR, Shape(2, 3)),
            (three, three, SCALAR),
            (two, Shape(2, 3), three),
            (Shape(2, 3), three, two),
            (Shape(2, 3), Shape(3, 4), Shape(2, 4)),
            (Shape(4, 4), Shape(4, 4), Shape(4, 4)),
        ] {
            groups.push(whole("mul($0, $1)", &[(scalar, left), (scalar, right)], result));
        }
        groups.push(whole("transpose($0)", &[(scalar, Shape(2, 3))], Shape(3, 2)));
        groups.extend(
            [SCALAR, three].map(|shape| whole("dot($0, $1)", &[(scalar, shape); 2], SCALAR)),
        );
    }
    for shape in [two, three, four] {
        groups.extend([
            whole("length($0)", &[(Float, shape)], SCALAR),
            whole("distance($0, $1)", &[(Float, shape); 2], SCALAR),
            whole("normalize($0)", &[(Float, shape)], shape),
            whole("reflect($0, $1)", &[(Float, shape); 2], shape),
            whole("refract($0, $1, 0.5)", &[(Fraction, shape); 2], shape),
            whole("faceforward($0, $1, $2)", &[(Float, shape); 3], shape),
            whole("determinant($0)", &[(Float, Shape(shape.1, shape.1))], SCALAR),
        ]);
    }
    for (scalar, shape) in
        [(Bool, three), (Int, two), (Float, SCALAR), (Float, Shape(2, 2)), (Bool, Shape(2, 3))]
    {
        groups.extend(["any($0)", "all($0)"].map(|form| whole(form, &[(scalar, shape)], SCALAR)));
    }
    groups.extend([
        whole("length($0)", &[(Float, SCALAR)], SCALAR),
        whole("distance($0, $1)", &[(Float, SCALAR); 2], SCALAR),
        whole("cross($0, $1)", &[(Float, three); 2], three),
        whole("lit($0, $1, $2)", &[(Fraction, SCALAR); 3], four),
        whole("lit($0, $1, $2)", &[(Float, SCALAR); 3], four),
        whole("D3DCOLORtoUBYTE4($0)", &[(Fraction, four)], four),
        whole("$0._m02_m12_m22", &[(Float, Shape(3, 3))], three),
        whole("$0._21_12", &[(Float, Shape(2, 3))], two),
        whole("$0._m10_m12", &[(Float, Shape(2, 3))], two),
    ]);
    assert_as_slangc(groups);
}
