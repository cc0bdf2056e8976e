site_name: deapx
theme: readthedocs
exclude_docs: example-plugin/
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            docstring_options: {warnings: false}
nav:
  - Home: index.md
  - Guides:
      - Write a controller: controllers.md
      - Bring a DEAP script: deap.md
      - LAHC for your own problem: own-problem.md
      - Bring a spreadsheet: estimators.md
      - Lexicase and Pareto fronts: selection.md
      - Compare methods: studies.md
      - Use a cluster: clusters.md
  - Reference:
      - Hooks and algorithms: hooks.md
      - Options: options.md
      - Problems: problems.md
      - The search for laws: search-for-laws.md
      - Grammars: grammars.md
      - Tables: tables.md
      - Study folders: study-folders.md
      - Checkpoints: checkpoints.md
      - API: api.md
  - Results:
      - Speed: speed.md
      - The papers, reproduced: reproductions.md
  - References: references.md
  - Architecture: architecture.md
