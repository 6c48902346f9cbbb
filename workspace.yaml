# EVAL_PLATFORM_PROJECT=path/to/project dagster dev -w workspace.yaml
load_from:
  - python_module:
      module_name: eval_platform.assets.definitions
      location_name: eval-platform
