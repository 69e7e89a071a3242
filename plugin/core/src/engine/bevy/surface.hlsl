// For a surface shader, which defines `surface` and perhaps `vertex`, and leaves the rest to Bevy.
#pragma once

// The compiler turns these two buffers into plain variables, through which Bevy's code is called.
[[vk::binding(1000, 0)]] RWStructuredBuffer<float4> kiln_slots;
[[vk::binding(1001, 0)]] RWStructuredBuffer<float4> kiln_unlinked;
#ifdef __SLANG__
#define KILN_FUNCTION [noinline] void
#else
#define KILN_FUNCTION void
#endif

#include <bevy/surface_types.hlsl>

static Globals globals = kiln_load_Globals();
#ifdef SURFACE_USES_VIEW
static View view = kiln_load_View();
#endif
