import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["package/dist/", "test-results/"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: {
      globals: {
        ...globals.browser,
        ...globals.node,
        GPUTextureUsage: false,
        GPUBufferUsage: false,
        GPUMapMode: false,
        GPUBuffer: false,
      },
    },
  },
  {
    files: ["package/tests/*.spec.js"],
    languageOptions: { globals: { runnel: false, backend: false, spy: false } },
  },
  {
    files: ["*/src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
