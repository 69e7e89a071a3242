// For a surface shader, which defines `surface` and perhaps `vertex`, and leaves the rest to Bevy.
#pragma once

// The compiler turns these two buffers into plain variables, through which Bevy's code is called.
layout(set = 0, binding = 1000, std430) buffer KilnSlots { vec4 kiln_slots[]; };
layout(set = 0, binding = 1001, std430) buffer KilnUnlinked { vec4 kiln_unlinked[]; };
#define KILN_FUNCTION void

#include <bevy/surface_types.glsl>

vec4 kiln_frag_coord = kiln_load_SurfaceInput().frag_coord;
bool kiln_is_front = kiln_load_SurfaceInput().is_front;
#define gl_FragCoord kiln_frag_coord
#define gl_FrontFacing kiln_is_front

Globals globals = kiln_load_Globals();
#ifdef SURFACE_USES_VIEW
View view = kiln_load_View();
#endif
