#import sample::tone::TONE
@group(3) @binding(0) var skies: texture_cube_array<f32>;
@group(3) @binding(1) var tap: sampler;
@fragment fn fragment() -> @location(0) vec4<f32> {
#ifdef PLAIN
    return vec4(TONE);
#else
    return textureSample(skies, tap, vec3(TONE), 1);
#endif
}
