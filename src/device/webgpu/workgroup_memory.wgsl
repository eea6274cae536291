// Workgroup memory. Only the array that a kernel uses is allocated.

const SHARED_PAIRS = SHARED_WORDS / 2;
var<workgroup> shared_f32: array<f32, SHARED_WORDS>;
var<workgroup> shared_vec2f: array<vec2f, SHARED_PAIRS>;

fn workgroup_barrier() { workgroupBarrier(); }
fn get_shared_offset(group_index: i32) -> i32 { return 0; }
