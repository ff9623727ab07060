! The Fortran interface of the mpirepro runtime, valid in fixed and in
! free form. The module mpi includes it.
! CONSTANTS
      integer MPI_STATUS_SIZE, MPI_SOURCE, MPI_TAG, MPI_ERROR
      parameter (MPI_STATUS_SIZE=5)
      parameter (MPI_SOURCE=3, MPI_TAG=4, MPI_ERROR=5)
      integer MPI_ADDRESS_KIND, MPI_OFFSET_KIND, MPI_COUNT_KIND
      parameter (MPI_ADDRESS_KIND=8, MPI_OFFSET_KIND=8)
      parameter (MPI_COUNT_KIND=8)
      integer MPI_INTEGER_KIND
      parameter (MPI_INTEGER_KIND=4)
      logical MPI_SUBARRAYS_SUPPORTED, MPI_ASYNC_PROTECTS_NONBLOCKING
      parameter (MPI_SUBARRAYS_SUPPORTED=.false.)
      parameter (MPI_ASYNC_PROTECTS_NONBLOCKING=.false.)

! Only the addresses of these count.
      integer MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      integer MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      integer MPI_STATUS_IGNORE(5), MPI_STATUSES_IGNORE(5, 1)
      common /mpirepro_sentinels/ MPI_BOTTOM, MPI_IN_PLACE
      common /mpirepro_sentinels/ MPI_BUFFER_AUTOMATIC
      common /mpirepro_sentinels/ MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY
      common /mpirepro_sentinels/ MPI_STATUS_IGNORE
      common /mpirepro_sentinels/ MPI_STATUSES_IGNORE
      save /mpirepro_sentinels/

      external MPI_NULL_COPY_FN, MPI_DUP_FN, MPI_NULL_DELETE_FN
      external MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN
      external MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN
      external MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN
      external MPI_COMM_DUP_FN, MPI_TYPE_DUP_FN, MPI_WIN_DUP_FN
      external MPI_CONVERSION_FN_NULL

      double precision MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK
      external MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK
      integer(8) MPI_AINT_ADD, MPI_AINT_DIFF
      integer(8) PMPI_AINT_ADD, PMPI_AINT_DIFF
      external MPI_AINT_ADD, MPI_AINT_DIFF
      external PMPI_AINT_ADD, PMPI_AINT_DIFF

      interface
        subroutine MPI_SIZEOF(x, size, ierror)
          type(*), dimension(..) :: x
          integer, intent(out) :: size
          integer, optional, intent(out) :: ierror
        end subroutine
        subroutine MPI_F_SYNC_REG(buf)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
          type(*), dimension(*), target :: buf
        end subroutine
        subroutine MPI_PCONTROL(level)
          integer, intent(in) :: level
        end subroutine
      end interface
