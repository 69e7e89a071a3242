// A rippling ring with a thin-film sheen. Both stages are in this file.
#include <bevy/mesh3d_io.hlsl>

cbuffer Lustre : register(b0, space3) { float4 metal; };

VertexOutput vertex(Vertex input) {
    float swell = 0.02 * sin(input.uv.x * 6.2831853 * 9.0 + globals.time * 2.0);
    VertexOutput output = (VertexOutput)0;
    output.world_position = mesh_position_local_to_world(input.position + swell * input.normal, input.instance_index);
    output.world_normal = mesh_normal_local_to_world(input.normal, input.instance_index);
    output.position = mul(view.clip_from_world, output.world_position);
    return output;
}

float4 fragment(VertexOutput input) : SV_Target {
    float3 normal = normalize(input.world_normal);
    float3 to_eye = normalize(view.world_position - input.world_position.xyz);
    float3 to_light = normalize(float3(-4.0, 6.0, 5.0));

    float thickness = 1.1 * dot(normal, to_eye) + 0.25 * input.world_position.y;
    float3 film = 0.5 + 0.45 * cos(6.2831853 * (thickness + float3(0.0, 0.33, 0.67)));
    float light = 0.08 + 0.7 * saturate(dot(normal, to_light));
    float glint = pow(saturate(dot(normal, normalize(to_light + to_eye))), 90.0);
    return float4(metal.rgb * film * light + glint, 1.0);
}
