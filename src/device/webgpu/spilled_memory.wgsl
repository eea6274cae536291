// A storage buffer that replaces workgroup memory, for workgroups that exceed the adapter's limit.

// Two views of one buffer; a kernel uses one of them.
@group(0) @binding(8) var<storage, read_write> shared_f32: array<f32>;
@group(0) @binding(8) var<storage, read_write> shared_vec2f: array<vec2f>;

fn workgroup_barrier() { storageBarrier(); }
fn get_shared_offset(group_index: i32) -> i32 { return group_index * SHARED_WORDS; }
