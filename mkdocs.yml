site_name: echt-spitze
site_description: The dice game Echt Spitze as a reinforcement-learning benchmark (unofficial)
use_directory_urls: false  # The built site then also works from a folder, without a server.
exclude_docs: /site/

theme:
  name: material
  font: false  # The pages then load nothing from other hosts.
  features: [content.code.copy, navigation.footer, navigation.sections]

hooks: [docs/site/hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  anchors: warn
  omitted_files: warn

nav:
  - Home: index.md
  - tutorial.md
  - The game: [rules.md, sheets.md, play.md]
  - Playing from code: [environment.md, agents.md, integrations.md, search.md, text.md]
  - Training: [training.md, learners.md, networks.md, gpu.md]
  - Writing a learner: [extending.md, tuning.md]
  - Comparing: [evaluation.md, solver.md, benchmark.md, unseen.md, speed.md]
  - Reference: [reference.md, settings.md, stability.md, changelog.md]
  - architecture.md
