# `make docs` builds the manual into site/. The pages load nothing from elsewhere.
site_name: oodlink
site_description: The likeliest missing and future links of a graph, with probabilities and reasons.
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            docstring_options: { warn_missing_types: false }

nav:
  - Start:
      - index.md
      - install.md
      - choosing.md
      - guide-scientist.md
      - guide-researcher.md
      - guide-engineer.md
  - Find links:
      - input.md
      - predict.md
      - forecast.md
      - relations.md
      - attributes.md
  - Test and train models:
      - own-graphs.md
      - tuning.md
      - own-models.md
      - experiments.md
  - Run it in production:
      - serve.md
      - operations.md
      - servers.md
      - mlflow.md
      - cluster.md
  - Evidence:
      - results.md
      - real-graphs.md
      - performance.md
      - method.md
  - Look up:
      - reference.md
      - python.md
      - glossary.md
      - architecture.md
