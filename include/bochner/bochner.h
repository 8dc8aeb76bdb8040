/* The C interface: see docs/c.md.
 *
 * It only ever grows, and holds no structs: options are set by name and results are read by name.
 * A function returns BOCHNER_OK or a code, and never throws, exits or prints. Its last argument
 * usually receives a new handle or text, which is NULL after a failure and is the caller's to
 * destroy. Arrays and text are copied. A pointer may be NULL only where that is said, and for
 * settings, where it stands for the defaults. Any number of threads may use a handle at once
 * through a const pointer. */
#pragma once

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stdint.h>

#include "bochner/api.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  BOCHNER_OK = 0,
  /* An argument, a setting, the data or a file's content is wrong. */
  BOCHNER_ERROR_INPUT = 1,
  /* The requested device is missing, or a CUDA call failed. */
  BOCHNER_ERROR_DEVICE = 2,
  BOCHNER_ERROR_MEMORY = 3,
  /* Anything else, such as a failed write. */
  BOCHNER_ERROR_OTHER = 4,
  /* A fit was cancelled. It still gives its best model so far. */
  BOCHNER_CANCELLED = 5
};

/* How one parameter set of a batch fared. */
enum {
  BOCHNER_SET_OK = 0,
  BOCHNER_SET_INVALID_PARAMETERS = 1,
  BOCHNER_SET_NOT_POSITIVE_DEFINITE = 2,
  BOCHNER_SET_INACCURATE = 3
};

typedef struct bochner_settings bochner_settings;
typedef struct bochner_series bochner_series;
typedef struct bochner_model bochner_model;
typedef struct bochner_table bochner_table;
typedef struct bochner_likelihood bochner_likelihood;

/* One line on this thread's latest failure, valid until its next. */
BOCHNER_API const char* bochner_last_error(void);
/* For a binding's own checks: makes this the latest failure, and returns BOCHNER_ERROR_INPUT. */
BOCHNER_API int bochner_refuse(const char* message);
BOCHNER_API const char* bochner_version(void);

/* These accept NULL. */
BOCHNER_API void bochner_text_destroy(char* text);
BOCHNER_API void bochner_settings_destroy(bochner_settings* settings);
BOCHNER_API void bochner_series_destroy(bochner_series* series);
BOCHNER_API void bochner_model_destroy(bochner_model* model);
BOCHNER_API void bochner_table_destroy(bochner_table* table);
BOCHNER_API void bochner_likelihood_destroy(bochner_likelihood* likelihood);

/* Settings */

/* Called between the rounds of a fit, on the thread that called it. `fraction` runs from 0 to 1,
 * and `best_nll` is infinite until there is one. */
typedef void (*bochner_progress)(double fraction, int64_t evaluations, double best_nll,
                                 void* context);

BOCHNER_API int bochner_settings_create(bochner_settings** settings);
/* As an option of the command, without its dashes: ("kernel", "sm(4)+rbf"), ("threads", "1"). */
BOCHNER_API int bochner_settings_set(bochner_settings* settings, const char* name,
                                     const char* value);
/* A line for each setting: its name, the form of its value and its help, with tabs between. */
BOCHNER_API int bochner_settings_help(char** text);
BOCHNER_API int bochner_settings_set_warm_start(bochner_settings* settings,
                                                const bochner_model* model);
/* A cudaStream_t that outlives whatever is made with these settings, or NULL for a private one. */
BOCHNER_API int bochner_settings_set_stream(bochner_settings* settings, void* stream);
/* Fits with these settings are then made by all the ranks of an MPI communicator together: see
 * docs/clusters.md. Pass MPI_Comm_c2f(communicator). */
BOCHNER_API int bochner_settings_set_communicator(bochner_settings* settings, int fortran_handle);
/* Either pointer may be NULL. */
BOCHNER_API int bochner_settings_set_progress(bochner_settings* settings, bochner_progress progress,
                                              void* context);
/* From now until `cancelled` is 0 again, fits with these settings end early. It may be called
 * during a fit: from the progress function, another thread or a signal handler. */
BOCHNER_API int bochner_settings_cancel(bochner_settings* settings, int cancelled);

/* Series: observations, or the points at which to predict */

/* Rows may be in any order, and a y of NaN is missing. `yerr` may be NULL; so may `y`, for points
 * at which to predict. */
BOCHNER_API int bochner_series_create(int64_t count, const double* x, const double* y,
                                      const double* yerr, bochner_series** series);
/* From a CSV file, in which x may be dates. A column is a heading, a position from 1, or NULL or
 * empty for the command's default. */
BOCHNER_API int bochner_series_read(const char* path, const char* x, const char* y,
                                    const char* yerr, bochner_series** series);
/* A known covariate, with a value for each of the series' `count` rows. A model that is fitted
 * with regressors needs those of the same names wherever it predicts. */
BOCHNER_API int bochner_series_add_regressor(bochner_series* series, const char* name,
                                             int64_t count, const double* values);
/* Columns x and, if there are any, y and yerr. */
BOCHNER_API int bochner_series_rows(const bochner_series* series, bochner_table** table);

/* Tables: results, as named columns of one length. Pointers into one live as long as it does. */

BOCHNER_API int bochner_table_shape(const bochner_table* table, int64_t* rows, int64_t* columns);
BOCHNER_API int bochner_table_column(const bochner_table* table, const char* name,
                                     const double** values);
/* Counting from 0. Later versions may add columns after today's. */
BOCHNER_API int bochner_table_column_at(const bochner_table* table, int64_t index,
                                        const char** name, const double** values);

/* Models */

BOCHNER_API int bochner_fit(const bochner_series* series, const bochner_settings* settings,
                            bochner_model** model);
/* Fits series side by side. Each gets a model, or else NULL and a text in `errors`, which may be
 * NULL. The failure of one series is no failure of the call. */
BOCHNER_API int bochner_fit_many(int64_t count, const bochner_series* const* series,
                                 const bochner_settings* settings, bochner_model** models,
                                 char** errors);
/* The command's model.json. Saving replaces the file atomically; loading also takes its directory.
 */
BOCHNER_API int bochner_model_save(const bochner_model* model, const char* path);
BOCHNER_API int bochner_model_load(const char* path, bochner_model** model);
/* The same parameters, conditioned on more observations. */
BOCHNER_API int bochner_model_update(const bochner_model* model, const bochner_series* more,
                                     bochner_model** updated);

/* The points `steps` beyond the data; 0 takes the command's default. */
BOCHNER_API int bochner_model_horizon(const bochner_model* model, int64_t steps,
                                      bochner_series** points);
/* Between x and its text, which is an ISO 8601 date if the model was fitted to dates. */
BOCHNER_API int bochner_model_parse_x(const bochner_model* model, const char* text, double* x);
BOCHNER_API int bochner_model_format_x(const bochner_model* model, double x, char** text);

/* Columns x, mean, median, sd, lower and upper of a new observation, noise included. */
BOCHNER_API int bochner_model_predict(const bochner_model* model, const bochner_series* at,
                                      const bochner_settings* settings, bochner_table** table);
/* Columns x, path_1, path_2 and so on: joint draws of new observations. */
BOCHNER_API int bochner_model_sample(const bochner_model* model, const bochner_series* at,
                                     int64_t paths, const bochner_settings* settings,
                                     bochner_table** table);
/* Columns x, trend, rest, cycle_1 and so on for the components that have a period, and regressors
 * if there are any. */
BOCHNER_API int bochner_model_decompose(const bochner_model* model, const bochner_series* at,
                                        const bochner_settings* settings, bochner_table** table);
/* One row: points, mse, rmse, mae, coverage, nlpd and crps. */
BOCHNER_API int bochner_model_score(const bochner_model* model, const bochner_series* held_out,
                                    const bochner_settings* settings, bochner_table** table);
/* Columns weight, frequency, bandwidth, period, unused (0 or 1), weight_error and period_error,
 * heaviest first. NaN stands for no period, or no standard error. */
BOCHNER_API int bochner_model_components(const bochner_model* model, bochner_table** table);
/* How the used gsm components change along x, with a row for each at each point. Columns x,
 * component (a row of the components, from 1), amplitude, frequency and bandwidth. */
BOCHNER_API int bochner_model_curves(const bochner_model* model, const bochner_series* at,
                                     bochner_table** table);
/* Other periods that components might have. Columns component (a row of the components, from 1),
 * period and nll_difference. */
BOCHNER_API int bochner_model_rivals(const bochner_model* model, bochner_table** table);
/* Columns coefficient and standard_error, with a row for each regressor. */
BOCHNER_API int bochner_model_effects(const bochner_model* model, const bochner_settings* settings,
                                      bochner_table** table);
/* Columns frequency and density. */
BOCHNER_API int bochner_model_spectrum(const bochner_model* model, bochner_table** table);
/* The best member's kernel, and the column `value` of its parameters in a likelihood's order. */
BOCHNER_API int bochner_model_kernel(const bochner_model* model, char** text);
BOCHNER_API int bochner_model_parameters(const bochner_model* model, bochner_table** table);
/* The text of report.html, with a forecast at `at`, or if that is NULL over the default horizon. */
BOCHNER_API int bochner_model_report(const bochner_model* model, const bochner_series* at,
                                     const bochner_settings* settings, char** text);
/* These two need a model that comes straight from a fit. The text is that of summary.json. */
BOCHNER_API int bochner_model_nll(const bochner_model* model, double* nll);
BOCHNER_API int bochner_model_summary(const bochner_model* model, char** text);

/* Likelihoods: planned once, then evaluated many times, by one thread at a time */

/* `kernel` is a sum such as "sm(4)+rbf"; as in a fit, it gains a linear term for each regressor.
 * `expected_evaluations` is a guess at the sets that will be evaluated in all, from which the
 * device is chosen if the settings name none. */
BOCHNER_API int bochner_likelihood_create(const bochner_series* series, const char* kernel,
                                          const bochner_settings* settings,
                                          int64_t expected_evaluations,
                                          bochner_likelihood** likelihood);
/* The length of a parameter set: the mean, the noise variance, then each term's fields. */
BOCHNER_API int bochner_likelihood_parameter_count(const bochner_likelihood* likelihood,
                                                   int64_t* count);
/* Where a term's field, such as "frequency", lies in a set. Terms and offsets count from 0. */
BOCHNER_API int bochner_likelihood_field(const bochner_likelihood* likelihood, int64_t term,
                                         const char* name, int64_t* offset, int64_t* size);
/* The names of what was chosen, such as "cpu" and "toeplitz". They need no destroying. */
BOCHNER_API int bochner_likelihood_backend(const bochner_likelihood* likelihood,
                                           const char** device, const char** solver);
/* For sets that lie one after another: the negative log marginal likelihood, its gradient laid out
 * like the parameters, and a BOCHNER_SET_ value. `gradient` and `status` may be NULL. A set that
 * fails gets an infinite nll and a gradient of NaN, and is no failure of the call. */
BOCHNER_API int bochner_likelihood_evaluate(bochner_likelihood* likelihood, int64_t sets,
                                            const double* parameters, double* nll, double* gradient,
                                            int32_t* status);
/* Likewise, with all arrays in the memory of the likelihood's GPU. The work is queued on the
 * settings' stream and not waited for. Without a stream, it follows that of the default stream and
 * is done on return. */
BOCHNER_API int bochner_likelihood_evaluate_on_device(bochner_likelihood* likelihood, int64_t sets,
                                                      const double* parameters, double* nll,
                                                      double* gradient, int32_t* status);
/* Columns x, mean and variance of mean + f, without noise, under one parameter set. */
BOCHNER_API int bochner_likelihood_posterior(bochner_likelihood* likelihood,
                                             const double* parameters, const bochner_series* at,
                                             bochner_table** table);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
