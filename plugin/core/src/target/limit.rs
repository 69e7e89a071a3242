//! The limits that a shader can exceed.

use serde::{Deserialize, Serialize};
use wgpu_types::Limits;

macro_rules! limits {
    ($($variant:ident = $field:ident, $advice:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub(crate) enum Limit {
            $($variant,)*
        }

        impl Limit {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in profiles. Users store those, so it stays even if wgpu renames the field.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($field),)*
                }
            }

            pub fn of(self, limits: &Limits) -> u64 {
                match self {
                    $(Self::$variant => limits.$field.into(),)*
                }
            }

            /// How to need less of it.
            pub fn advice(self) -> &'static str {
                match self {
                    $(Self::$variant => $advice,)*
                }
            }
        }
    };
}

limits! {
    BindGroups = max_bind_groups, "move it to a lower group";
    BindingsPerGroup = max_bindings_per_bind_group, "give it a lower binding number";
    Textures = max_sampled_textures_per_shader_stage, "pack textures into an array or an atlas";
    Samplers = max_samplers_per_shader_stage, "let textures share a sampler";
    StorageBuffers = max_storage_buffers_per_shader_stage, "merge buffers, or use a uniform or a texture";
    StorageTextures = max_storage_textures_per_shader_stage, "split the work into passes";
    UniformBuffers = max_uniform_buffers_per_shader_stage, "merge uniforms into one struct";
    ArrayElements = max_binding_array_elements_per_shader_stage, "make the binding arrays shorter";
    ArraySamplers = max_binding_array_sampler_elements_per_shader_stage, "make the sampler arrays shorter";
    AccelerationStructures = max_acceleration_structures_per_shader_stage, "use fewer of them";
    UniformSize = max_uniform_buffer_binding_size, "make it smaller, or use a storage buffer";
    StorageSize = max_storage_buffer_binding_size, "make it smaller, or split it";
    ImmediateSize = max_immediate_size, "move some of it to a uniform";
    VertexAttributes = max_vertex_attributes, "give it a lower location";
    Varyings = max_inter_stage_shader_variables, "pack values into fewer and lower locations";
    ColorAttachments = max_color_attachments, "give it a lower location";
    WorkgroupMemory = max_compute_workgroup_storage_size, "share less memory";
    Invocations = max_compute_invocations_per_workgroup, "use smaller workgroups, and more of them";
    WorkgroupX = max_compute_workgroup_size_x, "use smaller workgroups, and more of them";
    WorkgroupY = max_compute_workgroup_size_y, "use smaller workgroups, and more of them";
    WorkgroupZ = max_compute_workgroup_size_z, "use smaller workgroups, and more of them";
}
