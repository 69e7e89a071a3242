// For a UI material: `view` and `globals`.
#pragma once

#define BEVY_GLOBALS_BINDING 1
#include <bevy/view.hlsl>
