// Finds the functions and constants of runnel.wasm that only one model needs. The engine is linked
// again with one model at a time, and the linker's garbage collection shows what each reaches. A
// link without the entry points of a feature likewise shows what only it needs.
import fs from "node:fs";

const MODELS = ["flow", "shallow", "liquid"];

// Exported functions that the package calls for only one model.
const MODEL_EXPORTS = {
  flow: /^rn_flow_/,
  shallow: /^rn_shallow_|^rn_scene_add_hull$/,
  liquid: /^rn_liquid_|^rn_mesh_release$|^rn_scene_add_(drain|inlet)$/,
};

// Shared sources that only one model's keys lead to.
const MODEL_SOURCES = {
  shallow: /\/src\/(scene\/(feature_\w+|lookup|rain_series|surface_fields)|io\/table\/lookup)\.c/,
};

// Kernels that shared code references, but launches for only one model.
const MODEL_KERNELS = { flow: /cpu_draw_dye/, shallow: /render_water_kernel/ };

// Kernels that a page loads only once it uses the feature. web/package/src/loader.ts lists the same.
const FEATURE_KERNELS = {
  viscosity: /_(liquid_viscosity|solvers_stress)_\w+_kernel_c/,
  tension: /_liquid_tension_\w+_kernel_c/,
  momentum: /_liquid_momentum_kernel_c/,
  mesh: /_liquid_surface_(mesh|vertices)_kernel_c/,
  bodies: /[/_](bodies_\w+|flow_dynamics_\w+|shallow_(debris|hulls_(?!kinematic)\w+))_kernel_c/,
  loads: /_liquid_(loads|objects_thin_loads)_kernel_c/,
  foam: /_liquid_(foam|view_foam_coverage)_kernel_c/,
  audit: /_liquid_adaptive_audit_kernel_c\S* \S*audit_coarse_cells/,
  structures: /_shallow_(culverts|cross_sections|levees)_kernel_c/,
};

// Exported functions whose host code loads at their first call, by the name of its module.
const FEATURE_EXPORTS = {
  bodies: /^rn_(request_|set_|sync_)?bodies$|^rn_scene_add_hull$/,
  mesh: /^rn_liquid_(free_surface_)?mesh$/,
};

// Other functions of the module "bodies". They must never be called unless a body is dynamic.
const BODY_FUNCTIONS = `
  rn_make_rigid_body rn_find_center_of_mass rn_compute_outline_moments rn_encode_body
  rn_decode_body rn_decode_body_state rn_read_body rn_replace_body rn_accelerate_bodies
  rn_create_collider rn_destroy_collider rn_fill_collider_words rn_upload_colliders
  rn_fit_contacts rn_check_body_overlap rn_resolve_contacts
  rn_move_dynamic_solids rn_load_dynamic_solids rn_couple_dynamic_solids rn_finish_dynamic_solids
  rn_restore_predicted_walls rn_rasterize_dynamic_solids rn_publish_dynamic_solids
  rn_import_dynamic_solid rn_fit_raster_storage rn_rasterize_tiles rn_place_hull`
  .trim()
  .split(/\s+/);

/** Returns the name of the bundle that has a function of a kernel file. */
export function getKernelBundle({ object, name, owner }) {
  const feature = Object.keys(FEATURE_KERNELS).find((key) =>
    FEATURE_KERNELS[key].test(`${object} ${name}`),
  );
  return feature ?? owner ?? "shared";
}

/** Returns the chunks (functions, or data) that a linker map lists under `section`. */
function parseSection(map, section) {
  const [text] = new RegExp(` ${section}\n.*?(?= {7}- +\\w+ +\\w+ [A-Z]+\\b|$)`, "s").exec(map);
  return Array.from(
    text.matchAll(/^ *(\S+) +(\w+) +(\w+) +(\S+):\((.+)\)$/gm),
    ([, address, fileOffset, size, object, name]) => ({
      address: parseInt(address, 16),
      fileOffset: parseInt(fileOffset, 16),
      size: parseInt(size, 16),
      object,
      name,
    }),
  );
}

/** Returns all `functions` and `constants`, with an `owner` on those that only one model needs, or one feature. */
export function analyzeLink(runLlvm, engineDirectory) {
  const map = fs.readFileSync(`${engineDirectory}/runnel.map`, "utf8");
  const functions = parseSection(map, "CODE");
  const data = parseSection(map, "DATA");
  const objects = [...new Set([...functions, ...data].map(({ object }) => object))].filter(
    (object) => object.startsWith("CMakeFiles/"),
  );
  const exports = fs.readFileSync(`${engineDirectory}/exports.txt`, "utf8").match(/rn_\w+/g);

  const unknownName = BODY_FUNCTIONS.find(
    (name) => !functions.some((chunk) => chunk.name === name),
  );
  if (unknownName) throw new Error(`BODY_FUNCTIONS has ${unknownName}, which the engine lacks`);
  // The linker redirects their callers to empty functions, which cuts off what the real ones call.
  const stubs = `${engineDirectory}/body-stubs`;
  fs.writeFileSync(
    `${stubs}.c`,
    BODY_FUNCTIONS.map((name) => `void __wrap_${name}(void) {}`).join("\n"),
  );
  runLlvm("clang", "--target=wasm32", "-c", `${stubs}.c`, "-o", `${stubs}.o`);
  const cutOptions = [...BODY_FUNCTIONS.map((name) => `--wrap=${name}`), `${stubs}.o`];

  /** Links without those models and that feature. Returns a function that tests if a chunk is live. */
  const linkSubset = (excludedModels, excludedFeature) => {
    const subsetMap = runLlvm(
      ...["wasm-ld", "-O0", "--no-entry", "--no-demangle", "--unresolved-symbols=ignore-all"],
      ...[
        "--print-map",
        "-o",
        `${engineDirectory}/subset.wasm`,
        ...(excludedFeature === "bodies" ? cutOptions : []),
      ],
      ...exports
        .filter((name) => !excludedModels.some((model) => MODEL_EXPORTS[model].test(name)))
        .filter((name) => !FEATURE_EXPORTS[excludedFeature]?.test(name))
        .map((name) => `--export=${name}`),
      ...objects
        .filter(
          (object) => !excludedModels.some((model) => object.includes(`/runnel_${model}.dir/`)),
        )
        .filter((object) => !excludedModels.some((model) => MODEL_SOURCES[model]?.test(object)))
        .map((object) => `${engineDirectory}/${object}`),
    );
    const chunks = ["CODE", "DATA"].flatMap((section) => parseSection(subsetMap, section));
    const keys = new Set(chunks.map(({ object, name }) => `${object} ${name}`));
    return ({ object, name }) => keys.has(`${engineDirectory}/${object} ${name}`);
  };
  const features = Object.keys(FEATURE_EXPORTS);
  const isLiveWithoutFeature = features.map((feature) => linkSubset([], feature));
  const isLiveWithModel = MODELS.map((model) =>
    linkSubset(MODELS.filter((other) => other !== model)),
  );

  for (const chunk of [...functions, ...data]) {
    const users = MODELS.filter((_, index) => isLiveWithModel[index](chunk));
    if (users.length > 0)
      chunk.owner = features.find((_, index) => !isLiveWithoutFeature[index](chunk));
    if (users.length === 1) chunk.owner ??= users[0];
  }
  for (const chunk of functions)
    chunk.owner ??= MODELS.find((model) =>
      MODEL_KERNELS[model]?.test(`${chunk.object} ${chunk.name}`),
    );

  // The map's file offsets of data omit the section's header: an id byte and a LEB128 size.
  const sectionOffset = parseInt(/(\w+) +\w+ DATA$/m.exec(map)[1], 16);
  const section = fs.readFileSync(`${engineDirectory}/runnel.wasm`).subarray(sectionOffset + 1);
  const headerSize = 2 + section.findIndex((byte) => byte < 128);
  for (const chunk of data) chunk.fileOffset += headerSize;
  return { functions, constants: data.filter(({ name }) => name.startsWith(".rodata")) };
}
