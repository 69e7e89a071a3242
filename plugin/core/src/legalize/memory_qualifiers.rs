//! Puts the qualifiers of buffers and images where naga reads them, in the forms that wgpu has.

use naga::ResourceBinding;
use rspirv::spirv::{Decoration, StorageClass};

use super::editor::{Editor, Outcome, Type, Variable};

pub(super) fn run(e: &mut Editor) -> Outcome {
    modernize_buffer_blocks(e)?;
    let variables = e.variables();
    for &Variable { id, class, holds } in &variables {
        let block = e.element(holds);
        if class != StorageClass::StorageBuffer {
            // naga takes these on storage buffers only. A barrier still orders a storage image.
            e.undecorate(id, Decoration::Coherent);
            e.undecorate(id, Decoration::Volatile);
            // wgpu has no image that can be neither read nor written, only measured.
            if e.has(id, None, Decoration::NonWritable) {
                e.undecorate(id, Decoration::NonReadable);
            }
            continue;
        }
        let members = 0..e.part_count(block).unwrap_or(0);
        // wgpu compares the variable's access with the layout's, and ignores the members'.
        if members.clone().all(|member| e.has(block, Some(member), Decoration::NonWritable)) {
            e.decorate(id, None, vec![Decoration::NonWritable.into()]);
        }
        for which in [Decoration::Coherent, Decoration::Volatile] {
            if members.clone().any(|member| e.has(block, Some(member), which)) {
                e.decorate(id, None, vec![which.into()]);
            }
        }
        // wgpu has no write-only buffers.
        e.undecorate(id, Decoration::NonReadable);
    }
    Ok(())
}

/// Turns the read-only storage buffers at some bindings into uniform buffers.
pub(super) fn make_uniform(e: &mut Editor, bindings: &[ResourceBinding]) -> Outcome {
    if bindings.is_empty() {
        return Ok(());
    }
    let mut buffers = e.variables();
    buffers.retain(|buffer| {
        let slot = e.slot(buffer.id);
        bindings.iter().any(|listed| slot == Some((listed.group, listed.binding)))
    });
    for buffer in &mut buffers {
        buffer.class = StorageClass::Uniform;
        e.undecorate(buffer.id, Decoration::NonWritable);
    }
    e.redeclare(&buffers);
    e.refresh_types()
}

/// Before SPIR-V 1.3, a storage buffer was a `Uniform` whose type is a `BufferBlock`.
fn modernize_buffer_blocks(e: &mut Editor) -> Outcome {
    let mut buffers = e.variables();
    buffers.retain(|buffer| {
        let block = e.element(buffer.holds);
        matches!(e.ty(block), Type::Struct(_)) && e.has(block, None, Decoration::BufferBlock)
    });
    if buffers.is_empty() {
        return Ok(());
    }
    for buffer in &mut buffers {
        buffer.class = StorageClass::StorageBuffer;
        e.undecorate(e.element(buffer.holds), Decoration::BufferBlock);
        e.decorate(e.element(buffer.holds), None, vec![Decoration::Block.into()]);
    }
    e.require_extension("SPV_KHR_storage_buffer_storage_class");
    e.redeclare(&buffers);
    e.refresh_types()
}
