! The modules mpi and mpi_f08. Their procedures are written in C.

! The handles and the status of mpi_f08, which the module mpi has too.
module mpi_f08_types
  use, intrinsic :: iso_c_binding, only: C_INT
  implicit none
  private :: C_INT

#define HANDLE(name, equal, unequal) \
  type, bind(C) :: name; integer(C_INT) :: MPI_VAL; end type; private :: equal, unequal; \
  interface operator(==); module procedure equal; end interface; \
  interface operator(/=); module procedure unequal; end interface

  HANDLE(MPI_Comm, comm_eq, comm_ne)
  HANDLE(MPI_Datatype, datatype_eq, datatype_ne)
  HANDLE(MPI_Errhandler, errhandler_eq, errhandler_ne)
  HANDLE(MPI_File, file_eq, file_ne)
  HANDLE(MPI_Group, group_eq, group_ne)
  HANDLE(MPI_Info, info_eq, info_ne)
  HANDLE(MPI_Message, message_eq, message_ne)
  HANDLE(MPI_Op, op_eq, op_ne)
  HANDLE(MPI_Request, request_eq, request_ne)
  HANDLE(MPI_Session, session_eq, session_ne)
  HANDLE(MPI_Win, win_eq, win_ne)

  type, bind(C) :: MPI_Status
    integer(C_INT) :: count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR
  end type

contains

#define COMPARE(name, equal, unequal) \
  elemental logical function equal(a, b); type(name), intent(in) :: a, b; equal = a%MPI_VAL == b%MPI_VAL; end function; \
  elemental logical function unequal(a, b); type(name), intent(in) :: a, b; unequal = .not. equal(a, b); end function

  COMPARE(MPI_Comm, comm_eq, comm_ne)
  COMPARE(MPI_Datatype, datatype_eq, datatype_ne)
  COMPARE(MPI_Errhandler, errhandler_eq, errhandler_ne)
  COMPARE(MPI_File, file_eq, file_ne)
  COMPARE(MPI_Group, group_eq, group_ne)
  COMPARE(MPI_Info, info_eq, info_ne)
  COMPARE(MPI_Message, message_eq, message_ne)
  COMPARE(MPI_Op, op_eq, op_ne)
  COMPARE(MPI_Request, request_eq, request_ne)
  COMPARE(MPI_Session, session_eq, session_ne)
  COMPARE(MPI_Win, win_eq, win_ne)
end module

module mpirepro_mpif
  implicit none
  include 'mpif.h'
  ! The modules have interfaces for these.
  private :: MPI_WTIME, MPI_WTICK, MPI_AINT_ADD, MPI_AINT_DIFF
  private :: PMPI_WTIME, PMPI_WTICK, PMPI_AINT_ADD, PMPI_AINT_DIFF
end module

module mpi
  use mpi_f08_types
  use mpirepro_mpif
  implicit none
  ! PROCEDURES
end module

module mpi_f08
  use, intrinsic :: iso_c_binding, only: C_PTR
  use mpi_f08_types
  use mpirepro_mpif, only: MPI_STATUS_SIZE, MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_ADDRESS_KIND, MPI_OFFSET_KIND, &
    MPI_COUNT_KIND, MPI_INTEGER_KIND, MPI_SIZEOF, MPI_F_SYNC_REG, MPI_PCONTROL
  implicit none
  private :: C_PTR
  ! CONSTANTS OF mpi_f08
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true., MPI_ASYNC_PROTECTS_NONBLOCKING = .true.

  integer :: MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC, MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
  type(MPI_Status) :: MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE(1)
  common /mpirepro_sentinels/ MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC, MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY, &
    MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE

#define USER(name, count) \
  subroutine name(invec, inoutvec, len, datatype); import; type(C_PTR), value :: invec, inoutvec; \
  integer(count) :: len; type(MPI_Datatype) :: datatype; end subroutine
#define COPY(name, handle) \
  subroutine name(old, keyval, extra_state, value_in, value_out, flag, ierror); import; type(handle) :: old; \
  integer :: keyval, ierror; integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out; logical :: flag; end subroutine
#define DELETE(name, handle) \
  subroutine name(object, keyval, value, extra_state, ierror); import; type(handle) :: object; \
  integer :: keyval, ierror; integer(MPI_ADDRESS_KIND) :: value, extra_state; end subroutine
#define ERRHANDLER(name, handle) \
  subroutine name(object, error_code); import; type(handle) :: object; integer :: error_code; end subroutine
#define CONVERSION(name, kind) \
  subroutine name(userbuf, datatype, count, filebuf, position, extra_state, ierror); import; \
  type(C_PTR), value :: userbuf, filebuf; type(MPI_Datatype) :: datatype; integer(kind) :: count; integer :: ierror; \
  integer(MPI_OFFSET_KIND) :: position; integer(MPI_ADDRESS_KIND) :: extra_state; end subroutine

  abstract interface
    USER(MPI_User_function, MPI_INTEGER_KIND)
    USER(MPI_User_function_c, MPI_COUNT_KIND)
    COPY(MPI_Comm_copy_attr_function, MPI_Comm)
    COPY(MPI_Type_copy_attr_function, MPI_Datatype)
    COPY(MPI_Win_copy_attr_function, MPI_Win)
    DELETE(MPI_Comm_delete_attr_function, MPI_Comm)
    DELETE(MPI_Type_delete_attr_function, MPI_Datatype)
    DELETE(MPI_Win_delete_attr_function, MPI_Win)
    ERRHANDLER(MPI_Comm_errhandler_function, MPI_Comm)
    ERRHANDLER(MPI_File_errhandler_function, MPI_File)
    ERRHANDLER(MPI_Session_errhandler_function, MPI_Session)
    ERRHANDLER(MPI_Win_errhandler_function, MPI_Win)
    CONVERSION(MPI_Datarep_conversion_function, MPI_INTEGER_KIND)
    CONVERSION(MPI_Datarep_conversion_function_c, MPI_COUNT_KIND)
    subroutine MPI_Datarep_extent_function(datatype, extent, extra_state, ierror)
      import
      type(MPI_Datatype) :: datatype
      integer(MPI_ADDRESS_KIND) :: extent, extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_query_function(extra_state, status, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      type(MPI_Status) :: status
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_free_function(extra_state, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      integer :: ierror
    end subroutine
    subroutine MPI_Grequest_cancel_function(extra_state, complete, ierror)
      import
      integer(MPI_ADDRESS_KIND) :: extra_state
      logical :: complete
      integer :: ierror
    end subroutine
  end interface

  procedure(MPI_Comm_copy_attr_function) :: MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN
  procedure(MPI_Type_copy_attr_function) :: MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN
  procedure(MPI_Win_copy_attr_function) :: MPI_WIN_NULL_COPY_FN, MPI_WIN_DUP_FN
  procedure(MPI_Comm_delete_attr_function) :: MPI_COMM_NULL_DELETE_FN
  procedure(MPI_Type_delete_attr_function) :: MPI_TYPE_NULL_DELETE_FN
  procedure(MPI_Win_delete_attr_function) :: MPI_WIN_NULL_DELETE_FN
  procedure(MPI_Datarep_conversion_function) :: MPI_CONVERSION_FN_NULL
  procedure(MPI_Datarep_conversion_function_c) :: MPI_CONVERSION_FN_NULL_C

  ! PROCEDURES OF mpi_f08
end module
