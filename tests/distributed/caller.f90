! Run by scripts/check-cluster on two ranks, which can only learn of each other's data through the
! communicator.
program caller
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use bochner
  implicit none

  real(real64) :: x(40)
  type(bochner_settings) :: settings
  type(bochner_series) :: same, own
  type(bochner_model) :: model
  integer :: i, rank

  call mpi_init()
  call mpi_comm_rank(mpi_comm_world, rank)
  x = [(i, i = 1, size(x))]
  if (bochner_series_create(same, x, sin(x) + cos(x**2)) /= bochner_ok) error stop "same"
  if (bochner_series_create(own, x, sin(x) + rank) /= bochner_ok) error stop "own"
  if (bochner_settings_create(settings) /= bochner_ok) error stop "settings"
  if (bochner_settings_set_communicator(settings, mpi_comm_world%mpi_val) /= bochner_ok) &
    error stop "communicator"
  if (bochner_fit(own, settings, model) /= bochner_error_input) error stop "different data"
  if (bochner_fit(same, settings, model) /= bochner_ok) error stop "the same data"
  call mpi_finalize()
end program
