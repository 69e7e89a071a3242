// Shadertoy's inputs. A file that has `mainImage` and no `main` gets this in front of it, with a
// SHADERTOY_USES_ macro for each input that it names, so it asks only for the bindings it needs.
#pragma once

layout(set = 0, binding = 0) uniform ShadertoyView {
    vec4 skipped[29];
    vec4 viewport;
} shadertoy_view;

#if MATERIAL_BIND_GROUP == 3
layout(set = 0, binding = 11)
#else
layout(set = 0, binding = 1)
#endif
uniform ShadertoyGlobals {
    float time;
    float delta_time;
    uint frame_count;
#ifdef SIXTEEN_BYTE_ALIGNMENT
    float padding;
#endif
} shadertoy_globals;

layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform ShadertoyInputs {
    // One pixel or less means the viewport's size.
    vec2 resolution;
    // A bit for each channel whose texture the GPU decodes from sRGB.
    float srgb_channels;
    float padding;
#if defined(SHADERTOY_USES_iMouse) || defined(SHADERTOY_USES_iDate)
    vec4 mouse;
    vec4 date_at_time_zero;
#endif
} shadertoy_inputs;

#if MATERIAL_BIND_GROUP == 1
layout(location = 0) in vec2 shadertoy_uv;
#else
layout(location = 2) in vec2 shadertoy_uv;
#endif
layout(location = 0) out vec4 shadertoy_output;

// Variables and not macros, because shaders also use these names for parameters.
vec3 iResolution = vec3(
    shadertoy_inputs.resolution.x > 1.0 ? shadertoy_inputs.resolution : shadertoy_view.viewport.zw, 1.0);
float iTime = shadertoy_globals.time;
float iTimeDelta = shadertoy_globals.delta_time;
float iFrameRate = 1.0 / max(iTimeDelta, 1e-6);
int iFrame = int(shadertoy_globals.frame_count);
float iChannelTime[4] = float[](iTime, iTime, iTime, iTime);
float iSampleRate = 44100.0;
#ifdef SHADERTOY_USES_iGlobalTime
float iGlobalTime = iTime;
#endif
#ifdef SHADERTOY_USES_iMouse
vec4 iMouse = shadertoy_inputs.mouse;
#endif
#ifdef SHADERTOY_USES_iDate
vec4 iDate = shadertoy_inputs.date_at_time_zero + vec4(0.0, 0.0, 0.0, iTime);
#endif
vec4 shadertoy_frag_coord =
    vec4(vec2(shadertoy_uv.x, 1.0 - shadertoy_uv.y) * iResolution.xy, gl_FragCoord.zw);

// A channel is a number here, so that a function that is handed one still knows its encoding.
struct ShadertoyChannel { int index; };

#define SHADERTOY_CHANNEL(n, name, image, tap) \
    layout(set = MATERIAL_BIND_GROUP, binding = 1 + 2 * n) uniform texture2D image; \
    layout(set = MATERIAL_BIND_GROUP, binding = 2 + 2 * n) uniform sampler tap; \
    const ShadertoyChannel name = ShadertoyChannel(n);

#if defined(SHADERTOY_USES_iChannel0) || defined(SHADERTOY_USES_iChannelResolution)
SHADERTOY_CHANNEL(0, iChannel0, shadertoy_image0, shadertoy_tap0)
#define SHADERTOY_0(read) if (c.index == 0) return read(sampler2D(shadertoy_image0, shadertoy_tap0));
#else
#define SHADERTOY_0(read)
#endif
#if defined(SHADERTOY_USES_iChannel1) || defined(SHADERTOY_USES_iChannelResolution)
SHADERTOY_CHANNEL(1, iChannel1, shadertoy_image1, shadertoy_tap1)
#define SHADERTOY_1(read) if (c.index == 1) return read(sampler2D(shadertoy_image1, shadertoy_tap1));
#else
#define SHADERTOY_1(read)
#endif
#if defined(SHADERTOY_USES_iChannel2) || defined(SHADERTOY_USES_iChannelResolution)
SHADERTOY_CHANNEL(2, iChannel2, shadertoy_image2, shadertoy_tap2)
#define SHADERTOY_2(read) if (c.index == 2) return read(sampler2D(shadertoy_image2, shadertoy_tap2));
#else
#define SHADERTOY_2(read)
#endif
#if defined(SHADERTOY_USES_iChannel3) || defined(SHADERTOY_USES_iChannelResolution)
SHADERTOY_CHANNEL(3, iChannel3, shadertoy_image3, shadertoy_tap3)
#define SHADERTOY_3(read) if (c.index == 3) return read(sampler2D(shadertoy_image3, shadertoy_tap3));
#else
#define SHADERTOY_3(read)
#endif
#define SHADERTOY_EACH(read) SHADERTOY_0(read) SHADERTOY_1(read) SHADERTOY_2(read) SHADERTOY_3(read)

// Shadertoy gives a shader the values that an image stores, and counts rows from the bottom.
vec4 shadertoy_stored(ShadertoyChannel c, vec4 texel) {
    if ((int(shadertoy_inputs.srgb_channels) >> c.index & 1) == 0) return texel;
    vec3 curve = 1.055 * pow(texel.rgb, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(texel.rgb * 12.92, curve, step(0.0031308, texel.rgb)), texel.a);
}
vec2 shadertoy_flip(vec2 p) { return vec2(p.x, 1.0 - p.y); }

#define SHADERTOY_SIZE(s) textureSize(s, lod)
#define SHADERTOY_BIAS(s) shadertoy_stored(c, texture(s, shadertoy_flip(p), bias))
#define SHADERTOY_LOD(s) shadertoy_stored(c, textureLod(s, shadertoy_flip(p), lod))
#define SHADERTOY_GRAD(s) shadertoy_stored(c, textureGrad(s, shadertoy_flip(p), x, y))
#define SHADERTOY_FETCH(s) shadertoy_stored(c, texelFetch(s, ivec2(p.x, textureSize(s, lod).y - 1 - p.y), lod))

ivec2 textureSize(ShadertoyChannel c, int lod) { SHADERTOY_EACH(SHADERTOY_SIZE) return ivec2(0); }
vec4 texture(ShadertoyChannel c, vec2 p, float bias) { SHADERTOY_EACH(SHADERTOY_BIAS) return vec4(0.0); }
vec4 texture(ShadertoyChannel c, vec2 p) { return texture(c, p, 0.0); }
vec4 textureLod(ShadertoyChannel c, vec2 p, float lod) { SHADERTOY_EACH(SHADERTOY_LOD) return vec4(0.0); }
vec4 textureGrad(ShadertoyChannel c, vec2 p, vec2 x, vec2 y) { SHADERTOY_EACH(SHADERTOY_GRAD) return vec4(0.0); }
vec4 texelFetch(ShadertoyChannel c, ivec2 p, int lod) { SHADERTOY_EACH(SHADERTOY_FETCH) return vec4(0.0); }

#ifdef SHADERTOY_USES_iChannelResolution
vec3 iChannelResolution[4] = vec3[](
    vec3(textureSize(iChannel0, 0), 1.0), vec3(textureSize(iChannel1, 0), 1.0),
    vec3(textureSize(iChannel2, 0), 1.0), vec3(textureSize(iChannel3, 0), 1.0));
#endif

// Shadertoy shows a colour as it is and ignores alpha. Bevy encodes what it gets as sRGB.
void shadertoy_show(vec4 color) {
    vec3 shown = clamp(color.rgb, 0.0, 1.0);
    vec3 curve = pow((shown + 0.055) / 1.055, vec3(2.4));
    shadertoy_output = vec4(mix(shown / 12.92, curve, step(0.04045, shown)), 1.0);
}

#define HW_PERFORMANCE 1
#define sampler2D ShadertoyChannel
