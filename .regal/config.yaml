project:
  roots: [policies]
rules:
  style:
    # Tables of test cases read best with one case a line.
    line-length:
      ignore: {files: ["*_test.rego"]}
    external-reference:
      ignore: {files: ["*_test.rego"]}
  performance:
    with-outside-test-context:
      ignore: {files: ["*_test.rego"]}
    non-loop-expression:
      ignore: {files: ["*_test.rego"]}
  imports:
    # The engine supplies these as data.
    unresolved-reference:
      except-paths: [data.config, data.config.*, data.config.rules.*.enabled, data.graph, data.graph.*, data.presets]
