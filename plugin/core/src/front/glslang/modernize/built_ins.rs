//! GLSL's built-in functions and newer keywords, by the version or extension that brought them.

use std::sync::LazyLock;

use regex::Regex;

use crate::front::glslang::dialect::Dialect;

/// The first desktop version and the first ES version that have something.
#[derive(Clone, Copy)]
pub(super) struct Since(u32, u32);

const NEVER: u32 = u32::MAX;

impl Since {
    pub fn is_in(self, dialect: Dialect) -> bool {
        dialect.version >= if dialect.is_es { self.1 } else { self.0 }
    }
}

/// The functions on numbers: their names, and the result and parameters that those share.
/// `#` stands for each size from 1 to 4, and `%` for each from 2 to 4.
const ON_NUMBERS: &[(Since, &str, &str)] = &[
    (
        Since(110, 100),
        "radians degrees sin cos tan asin acos atan exp log exp2 log2 sqrt inversesqrt abs sign \
         floor ceil fract normalize dFdx dFdy fwidth",
        "vec# vec#",
    ),
    (Since(110, 100), "atan pow mod min max step reflect", "vec# vec# vec#"),
    (Since(110, 100), "mod min max", "vec% vec% float"),
    (Since(110, 100), "clamp mix smoothstep faceforward", "vec# vec# vec# vec#"),
    (Since(110, 100), "clamp", "vec% vec% float float"),
    (Since(110, 100), "mix", "vec% vec% vec% float"),
    (Since(110, 100), "refract", "vec# vec# vec# float"),
    (Since(110, 100), "step", "vec% float vec%"),
    (Since(110, 100), "smoothstep", "vec% float float vec%"),
    (Since(110, 100), "length", "float vec#"),
    (Since(110, 100), "distance dot", "float vec# vec#"),
    (Since(110, 100), "cross", "vec3 vec3 vec3"),
    (Since(110, 100), "matrixCompMult", "mat% mat% mat%"),
    (Since(110, 100), COMPARISONS, "bvec% vec% vec%"),
    (Since(110, 100), COMPARISONS, "bvec% ivec% ivec%"),
    (Since(110, 100), "equal notEqual", "bvec% bvec% bvec%"),
    (Since(120, 300), "transpose", "mat% mat%"),
    (Since(120, 300), "outerProduct", "mat% vec% vec%"),
    (Since(130, 300), "sinh cosh tanh asinh acosh atanh trunc round roundEven", "vec# vec#"),
    (Since(130, 300), "isnan isinf", "bvec# vec#"),
    (Since(130, 300), "abs sign", "ivec# ivec#"),
    (Since(130, 300), "min max", "ivec# ivec# ivec#"),
    (Since(130, 300), "min max", "uvec# uvec# uvec#"),
    (Since(130, 300), "min max", "ivec% ivec% int"),
    (Since(130, 300), "min max", "uvec% uvec% uint"),
    (Since(130, 300), "clamp", "ivec# ivec# ivec# ivec#"),
    (Since(130, 300), "clamp", "uvec# uvec# uvec# uvec#"),
    (Since(130, 300), "clamp", "ivec% ivec% int int"),
    (Since(130, 300), "clamp", "uvec% uvec% uint uint"),
    (Since(130, 300), "mix", "vec# vec# vec# bvec#"),
    (Since(130, 300), COMPARISONS, "bvec% uvec% uvec%"),
    (Since(140, 300), "inverse", "mat% mat%"),
    (Since(150, 300), "determinant", "float mat%"),
    (Since(400, 320), "fma", "vec# vec# vec# vec#"),
    (Since(400, 310), "ldexp", "vec# vec# ivec#"),
    (Since(450, 310), "mix", "ivec# ivec# ivec# bvec#"),
    (Since(450, 310), "mix", "uvec# uvec# uvec# bvec#"),
    (Since(450, 310), "mix", "bvec# bvec# bvec# bvec#"),
];

const COMPARISONS: &str = "lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual";

/// The other functions that came after the first version. A `*` stands for any ending.
const OTHERS: &[(Since, &str)] = &[
    (
        Since(130, 300),
        "modf texture textureSize textureProj* textureLod* textureOffset textureGrad* texelFetch*",
    ),
    (Since(330, 300), "floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat"),
    (Since(400, 300), "packUnorm2x16 unpackUnorm2x16"),
    (Since(420, 300), "packSnorm2x16 unpackSnorm2x16 packHalf2x16 unpackHalf2x16"),
    (
        Since(400, 310),
        "frexp packUnorm4x8 unpackUnorm4x8 packSnorm4x8 unpackSnorm4x8 bitCount bitfieldExtract \
         bitfieldInsert bitfieldReverse findLSB findMSB uaddCarry usubBorrow umulExtended \
         imulExtended textureGather*",
    ),
    (Since(400, 320), "interpolateAt*"),
    (Since(400, NEVER), "packDouble2x32 unpackDouble2x32 textureQueryLod"),
    (Since(420, 310), "memoryBarrier* atomicCounter* imageLoad imageStore imageAtomic*"),
    (
        Since(430, 310),
        "imageSize atomicAdd atomicAnd atomicOr atomicXor atomicMin atomicMax atomicExchange \
         atomicCompSwap",
    ),
    (Since(430, NEVER), "textureQueryLevels"),
    (Since(450, NEVER), "dFdxFine dFdyFine fwidthFine dFdxCoarse dFdyCoarse fwidthCoarse"),
    (Since(460, NEVER), "anyInvocation allInvocations allInvocationsEqual"),
];

/// Functions that no version has, by a part of the name of the extensions that bring them.
/// glslang declares them whether or not a shader asks for those.
const OF_EXTENSIONS: &[(&str, &str)] = &[
    ("trinary_minmax", "min3 max3 mid3"),
    (
        "integer_functions2",
        "absoluteDifference addSaturate subtractSaturate average averageRounded multiply32x16 \
         countLeadingZeros countTrailingZeros",
    ),
    ("subgroup", "subgroup*"),
    ("memory_scope_semantics", "atomicLoad atomicStore controlBarrier"),
    (
        "explicit_arithmetic_types",
        "pack16 pack32 pack64 unpack8 unpack16 unpack32 packFloat2x16 unpackFloat2x16 packInt* \
         unpackInt* packUint* unpackUint* halfBitsTo* float16BitsTo* int16BitsTo* uint16BitsTo* \
         doubleBitsTo* int64BitsToDouble uint64BitsToDouble",
    ),
];

/// The functions of all other extensions end in the name of their vendor.
const VENDORS: &[&str] = &["ARB", "EXT", "KHR", "OES", "AMD", "ARM", "INTEL", "NV", "QCOM"];

/// The keywords that only Vulkan's GLSL has.
static VULKAN_KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^(?: sampler(?:Shadow)? | [iu]?subpassInput(?:MS)?
        | [iu]?texture(?:[123]D|Cube|Buffer)(?:MS|Rect)?(?:Array)? )$";
    Regex::new(pattern).unwrap()
});

/// The keywords of GLSL 4.50 that some older version leaves free.
static NEWER_KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^(?: buffer | shared | sample | patch | precise | smooth | flat | centroid
        | noperspective | invariant | layout | subroutine | coherent | restrict | readonly | writeonly
        | filter | active | common | partition | resource | superp | case | lowp | mediump | highp
        | precision | uint | uvec[234] | atomic_uint | dmat[234] | d?mat[234]x[234]
        | [iu]?(?:sampler|image)(?:[123]D|Cube|Buffer)(?:MS|Rect)?(?:Array)?(?:Shadow)? )$";
    Regex::new(pattern).unwrap()
});

pub(super) fn is_vulkan_keyword(word: &str) -> bool {
    VULKAN_KEYWORD.is_match(word)
}

pub(super) fn is_newer_keyword(word: &str) -> bool {
    NEWER_KEYWORD.is_match(word)
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_whitespace().any(|known| match known.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => known == name,
    })
}

/// One overload of a built-in function.
pub(super) struct Overload {
    pub since: Since,
    pub result: String,
    pub parameters: Vec<String>,
}

/// The overloads of a function on numbers. Any other name has none.
pub(super) fn overloads(name: &str) -> Vec<Overload> {
    let mut all = Vec::new();
    for (since, _, signature) in ON_NUMBERS.iter().filter(|(_, names, _)| is_among(name, names)) {
        let sizes = match signature {
            _ if signature.contains('#') => 1..=4,
            _ if signature.contains('%') => 2..=4,
            _ => 1..=1,
        };
        for size in sizes {
            let sized = signature.replace(['#', '%'], &size.to_string());
            let mut types = sized.split(' ').map(|ty| match ty {
                "vec1" => "float".to_owned(),
                "ivec1" => "int".to_owned(),
                "uvec1" => "uint".to_owned(),
                "bvec1" => "bool".to_owned(),
                _ => ty.to_owned(),
            });
            let result = types.next().unwrap_or_default();
            all.push(Overload { since: *since, result, parameters: types.collect() });
        }
    }
    all
}

/// Whether glslang has a function by this name that a shader does not have, given its version and
/// the extensions that it names.
pub(super) fn is_foreign(name: &str, dialect: Dialect, extensions: &[&str]) -> bool {
    let on_numbers = ON_NUMBERS.iter().map(|(since, names, _)| (*since, *names));
    let mut versions = on_numbers
        .chain(OTHERS.iter().copied())
        .filter(|(_, names)| is_among(name, names))
        .peekable();
    if versions.peek().is_some() {
        return !versions.any(|(since, _)| since.is_in(dialect));
    }
    let listed = OF_EXTENSIONS.iter().find(|(_, names)| is_among(name, names));
    let part =
        listed.map(|(part, _)| part).or(VENDORS.iter().find(|vendor| name.ends_with(*vendor)));
    part.is_some_and(|part| !extensions.iter().any(|extension| extension.contains(part)))
}
