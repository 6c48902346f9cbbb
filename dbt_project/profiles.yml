# dbt runs in a private copy of this folder, with the database beside it.
eval_platform:
  target: build
  outputs:
    build:
      type: duckdb
      path: warehouse.duckdb
      threads: 1
      config_options:
        autoinstall_known_extensions: false
        memory_limit: 1GB
        preserve_insertion_order: false
