project:
  roots: [policies]
rules:
  imports:
    # The engine supplies these as data.
    unresolved-reference:
      except-paths: [data.config, data.config.*, data.graph, data.graph.*, data.presets]
