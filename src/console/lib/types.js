// The shapes that the API's replies have, as far as the console reads them.

/**
 * @typedef {Node | string | number | false | null | undefined} Leaf
 * @typedef {{ [index: number]: Content, length: number }} ContentList
 * @typedef {Leaf | ContentList} Content
 * @typedef {{ name: string, query: URLSearchParams, signal: AbortSignal }} Visit
 * @typedef {(visit: Visit) => Promise<Content>} Page
 * @typedef {Record<string, unknown>} Values
 * @typedef {string | number} Label
 * @typedef {Label | boolean} Class
 * @typedef {[number, number]} Point
 * @typedef {{ label: string, options: Values }} Remedy
 * @typedef {{ code: string, message: string, remedies?: Remedy[] }} Warning
 */

/**
 * @typedef {object} Param
 * @property {string} name
 * @property {"number" | "integer" | "boolean" | "choice" | "string" | "list" | "json"} type
 * @property {unknown} default
 * @property {string[]} [choices]
 * @property {string} help
 *
 * @typedef {{ name: string, help: string, tasks: Task[], params: Param[] }} Algorithm
 * @typedef {{ algorithms: Algorithm[], request: Param[], reading: Param[] }} Catalogue
 *
 * @typedef {object} RequestKeys
 * @property {string} [algorithm]
 * @property {string} [dataset]
 * @property {string} [target]
 * @property {string} [weight]
 * @property {string} [effort]
 * @property {string[]} [features]
 * @property {string[]} [exclude]
 * @property {Values} [params]
 *
 * @typedef {RequestKeys & Values} Request
 * @typedef {"classification" | "regression" | "clustering" | "projection" | "association" | "anomaly_detection"} Task
 */

/**
 * @typedef {"number" | "category" | "text" | "date" | "basket"} ColumnType
 *
 * @typedef {object} Column
 * @property {string} name
 * @property {ColumnType} type
 * @property {number} missing
 * @property {number} distinct
 * @property {Label | null} [min]
 * @property {Label | null} [max]
 * @property {number | null} [mean]
 * @property {string} [unit]
 * @property {string} [separator] between tags
 *
 * @typedef {{ name: string, rows: number, columns: Column[], warnings: Warning[] }} Profile
 * @typedef {{ name: string, rows: number, column_count: number, created: string }} DatasetSummary
 *
 * @typedef {object} Histogram
 * @property {number[]} counts
 * @property {Label[]} [edges]
 * @property {Label[]} [values]
 * @property {number} [other]
 * @property {"length"} [of]
 */

/**
 * @typedef {object} Summary
 * @property {string} name
 * @property {number} version
 * @property {string} algorithm
 * @property {Task} task
 * @property {string | null} target
 * @property {string | null} dataset
 * @property {number | null} rows
 * @property {string} [imported_from] the library that trained it
 * @property {string} created
 * @property {boolean} [live] in the list of models
 * @property {boolean} [damaged] if so, it has only its name and version
 * @property {{ metric: string, value: number | null, baseline: number | null }} [score]
 *
 * @typedef {object} Feature
 * @property {string} name
 * @property {ColumnType} type
 * @property {string} [unit]
 * @property {string} [separator] between tags
 * @property {Label} [typical]
 * @property {Label} [min]
 * @property {Label} [max]
 * @property {string[]} [levels]
 *
 * @typedef {{ precision: number, recall: number, support: number }} ClassScore
 *
 * @typedef {object} MetricExtras
 * @property {number[][]} [confusion]
 * @property {Record<string, ClassScore>} [per_class]
 * @property {number} [rows]
 * @property {string} [method] of validation
 * @property {number} [folds]
 * @property {string} [time] the column that ordered the rows
 * @property {string} [group] the column whose values were kept whole
 * @property {string} [description] how it was validated, and why
 *
 * @typedef {Record<string, number | undefined> & MetricExtras} Metrics
 * @typedef {{ algorithm: string, params?: Values, weight?: number, rounds?: number }} BlendMember
 *
 * @typedef {object} Entrant
 * @property {string} algorithm
 * @property {Values} params
 * @property {number | null} score
 * @property {boolean} [dropped] after the first fold, whose score it has
 * @property {string} [error]
 *
 * @typedef {object} Report
 * @property {Values} params
 * @property {Request} request
 * @property {string | null} [weight] the column of row weights
 * @property {string[]} calls
 * @property {Feature[]} features
 * @property {Class[] | null} classes
 * @property {Class} [positive] of two classes
 * @property {number | null} [threshold]
 * @property {boolean} [calibrated]
 * @property {{ training: Metrics, validation: Metrics | null, new_groups?: Metrics, baseline: Metrics | null }} metrics
 * @property {Details} details
 * @property {Record<string, string>} [paged_details]
 * @property {string} [scoring]
 * @property {Entrant[]} [leaderboard]
 * @property {{ fit_seconds: number, total_seconds: number }} timing
 * @property {Warning[]} warnings
 *
 * @typedef {Summary & Report} Model
 */

/**
 * @typedef {object} Details
 * @property {Record<string, number>} [importances]
 * @property {Record<string, Record<string, Record<string, number>>>} [likelihoods]
 * @property {number} [depth]
 * @property {number} [trees]
 * @property {number} [n_iter]
 * @property {string} [loss]
 * @property {BlendMember[]} [members]
 * @property {string[]} [columns]
 * @property {number} [n_clusters]
 * @property {number[][]} [centers]
 * @property {{ cluster: number, size: number, share: number, description: string }[]} [profiles]
 * @property {{ k: number, inertia: number, silhouette: number }[]} [candidates]
 * @property {number[][]} [components]
 * @property {number[]} [explained_variance_ratio]
 * @property {number[]} [eigenvalues]
 * @property {number} [threshold]
 * @property {number[]} [score_histogram]
 * @property {number} [baskets]
 * @property {number} [itemsets]
 * @property {number} [rules]
 */

/**
 * @typedef {object} Projection
 * @property {Point[]} points
 * @property {number[]} [explained_variance_ratio]
 * @property {number[]} [dropped_variance_ratio]
 * @property {number[]} [clusters]
 * @property {Point[]} [centers]
 *
 * @typedef {{ feature: string, coefficient: number, effect: number }} Effect
 *
 * @typedef {{ false_positives: number, false_negatives: number }} Mistakes
 * @typedef {Mistakes & { threshold: number, selection_rate: number, recall: number, true_positives: number }} OperatingPoint
 * @typedef {{ class: Class, points: Point[] }} ClassCurve
 *
 * @typedef {object} Plots
 * @property {"validation" | "training"} [scored_on]
 * @property {{ class: Class, auc: number, points: Point[] }[]} [roc]
 * @property {ClassCurve[]} [cumulative_gain]
 * @property {ClassCurve[]} [calibration]
 * @property {OperatingPoint[]} [thresholds]
 * @property {Point[]} [predicted_against_actual]
 * @property {{ loss: string, training: number[], validation?: number[] }} [learning_curve]
 * @property {Projection} [projection]
 * @property {{ class: Class | null, features: Effect[] }[]} [effects]
 * @property {Warning[]} warnings
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"queued" | "running" | "succeeded" | "failed" | "cancelled"} state
 * @property {number} progress
 * @property {string} stage
 * @property {string} model_name
 * @property {Summary | null} model
 * @property {boolean} promoted
 * @property {string} [promotion] why it went live, or did not
 * @property {string | null} error
 * @property {string | null} finished
 *
 * @typedef {object} Versions
 * @property {Summary[]} versions
 * @property {Record<string, number>} aliases
 * @property {boolean} live_pinned
 * @property {number} total
 */

export {};
