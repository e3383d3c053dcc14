site_name: pyir
site_dir: build/site
use_directory_urls: false
exclude_docs: _site/
hooks: [docs/_site/hooks.py]
plugins: [search]
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  /examples*
  /pyir/
nav:
  - Start:
      - pyir: index.md
      - tutorial.md
      - glossary.md
      - from-mlir.md
  - Guides:
      - guides/define-a-dialect.md
      - guides/control-flow.md
      - guides/memory.md
      - guides/rules.md
      - guides/patterns.md
      - guides/write-a-pass.md
      - guides/dataflow.md
      - guides/lowering.md
      - guides/cython-kernel.md
      - guides/find-a-miscompile.md
      - profiling.md
      - guides/jax.md
      - guides/import-tablegen.md
  - Passes:
      - passes.md
      - passes/clean-up.md
      - passes/interprocedural.md
      - passes/memory.md
      - passes/loops-and-branches.md
      - passes/loop-lowering.md
      - passes/lowering.md
      - passes/dialect-passes.md
      - pass-manager.md
      - command-line.md
  - Topics:
      - ir.md
      - types-and-attributes.md
      - dialects.md
      - text.md
      - custom-syntax.md
      - ssa-builder.md
      - patterns.md
      - driver.md
      - analysis.md
      - symbols.md
      - interpreter.md
      - native.md
      - limits.md
  - Dialects:
      - shipped-dialects.md
      - dialects/arith.md
      - dialects/complex.md
      - dialects/tensor.md
      - dialects/affine.md
      - dialects/linalg.md
      - dialects/vector.md
      - dialects/stablehlo.md
      - dialects/llvm.md
  - The project:
      - architecture.md
      - performance.md
