/* Run by scripts/check-cluster on three ranks. Two share a fit while the third fits alone, and all
 * must find the same. Then a mistake on one rank must fail the call on all. */
#include <bochner/bochner.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void expect(int holds, const char* what) {
  if (!holds) {
    fprintf(stderr, "%s: %s\n", what, bochner_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

int main(int argc, char** argv) {
  bochner_settings* settings = NULL;
  bochner_series* series = NULL;
  bochner_model* model = NULL;
  bochner_settings_create(&settings);
  bochner_settings_set(settings, "device", "cpu");
  bochner_series_read(argv[1], NULL, NULL, NULL, &series);
  bochner_settings_set_communicator(settings, 0);
  const int too_early = bochner_fit(series, settings, &model);

  MPI_Init(&argc, &argv);
  expect(too_early == BOCHNER_ERROR_INPUT, "a fit before MPI_Init");
  int rank = 0;
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &part);
  bochner_settings_set_communicator(settings, MPI_Comm_c2f(part));
  expect(bochner_fit(series, settings, &model) == BOCHNER_OK, "the fit");
  double nll = 0;
  bochner_model_nll(model, &nll);
  double of_third = nll;
  MPI_Bcast(&of_third, 1, MPI_DOUBLE, 2, MPI_COMM_WORLD);
  expect(nll == of_third, "the same nll");
  bochner_model_destroy(model);

  bochner_settings_set_communicator(settings, MPI_Comm_c2f(MPI_COMM_WORLD));
  expect(bochner_fit(rank == 1 ? NULL : series, settings, &model) == BOCHNER_ERROR_INPUT &&
             (rank == 1 || strstr(bochner_last_error(), "rank 1: ") != NULL),
         "one rank's mistake");
  bochner_settings_set_communicator(settings, MPI_Comm_c2f(MPI_COMM_NULL));
  expect(bochner_fit(series, settings, &model) == BOCHNER_ERROR_INPUT, "no communicator");

  bochner_series_destroy(series);
  bochner_settings_destroy(settings);
  MPI_Comm_free(&part);
  return MPI_Finalize();
}
