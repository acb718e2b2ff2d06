$schema: https://json-schema.org/draft/2020-12/schema
description: The analyses to build. docs/configuration.md explains each key and gives its default.
type: object
required: [analyses]
additionalProperties: false
properties:
  analyses:
    type: object
    additionalProperties:
      type: object
      required: [data, formula]
      additionalProperties: false
      properties:
        data: {type: string, description: "The table's path, or a pattern such as data/stores/*.csv."}
        formula: {type: string, description: "The model, such as sales ~ temperature + region."}
        title: {type: string, description: The report's heading.}
        where: {type: string, description: The rows to keep.}
        reference:
          type: object
          description: For each category, the level that the others are compared with.
          additionalProperties: {type: string}
        weights: {type: string, description: The column of precision weights.}
        cluster: {type: string, description: The column that groups the rows.}
        time: {type: string, description: The column that orders the rows.}
        hac_lags: {type: integer, minimum: 0, description: Lags of the Newey-West errors.}
        std_errors: {enum: [classical, hc0, hc1, hc2, hc3, cluster, hac]}
        confidence:
          type: number
          exclusiveMinimum: 0
          exclusiveMaximum: 1
          description: The intervals' level as a share, such as 0.95.
        compare:
          type: object
          description: "Rival formulas by name, such as {simple: sales ~ temperature}."
          maxProperties: 50
          additionalProperties: {type: string}
        predict: {type: string, description: The path of a table of rows to predict.}
        read:
          type: object
          description: What a file cannot say about itself.
          additionalProperties: false
          properties:
            encoding: {type: string}
            sheet: {type: string}
            separator: {type: string, pattern: '^([\t !#-~]|tab|\\t)$', description: 'One character, or "tab".'}
            decimal: {enum: [".", ","]}
            header_row: {type: integer, minimum: 1, maximum: 1000}
            first_data_row: {type: integer, minimum: 2}
            missing:
              type: [array, object]
              description: Codes for a missing value, as one list or as a list for each column.
              items: {type: string}
              additionalProperties: {type: array, items: {type: string}}
            real:
              type: [array, object]
              description: Values that look like codes for no value and are data, listed like `missing`.
              items: {type: string}
              additionalProperties: {type: array, items: {type: string}}
            latest_year: {type: integer, minimum: 1000, maximum: 9999, description: For years of two digits.}
            trailing_minus: {type: boolean}
            level_case: {enum: [ignore, keep]}
            date_order: {enum: [day-first, month-first, year-first]}
            totals: {enum: [drop, keep]}
        descent:
          type: object
          description: How the neuron is trained.
          additionalProperties: false
          properties:
            optimizer: {enum: [plain, momentum, adam, minibatch]}
            learning_rate:
              type: [number, string]
              exclusiveMinimum: 0
              pattern: ^auto$
              description: A positive number, or auto.
            batch_size: {type: integer, minimum: 1}
            scale: {type: boolean}
            start: {enum: [random, zeros]}
            seed: {type: integer, minimum: 0}
            max_steps: {type: integer, minimum: 1, maximum: 100000000}
            tolerance: {type: number, exclusiveMinimum: 0}
