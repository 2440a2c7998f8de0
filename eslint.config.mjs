import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "bundle", ".venv", ".e2e"] },
  js.configs.recommended,
  ...typescript.configs.recommendedTypeChecked.map((each) => ({ ...each, files: ["**/*.ts"] })),
  { files: ["**/*.ts"], languageOptions: { parserOptions: { projectService: true } } },
];
