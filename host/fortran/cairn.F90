! cairn for Fortran 2018 programs, over the C API.
!
! A call that can fail takes an optional `stat`. Without it, a failure stops the program with its message.
! Steps and times are integer(int64); a time is seconds since 1970, UTC. Names and ids lose their trailing blanks.
module cairn
    use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
    use cairn_c
    implicit none
    private
    public :: cairn_error_message, cairn_time, cairn_maximum

    integer, parameter, public :: cairn_ok = 0, cairn_not_found = 1, cairn_corrupted = 2, cairn_io_error = 3

    !> What a lookup found, beside the payload.
    type, public :: cairn_found
        integer(int64) :: step = 0, time = 0, epoch = 0, bytes = 0
    end type

    type, public :: cairn_store
        type(c_ptr), private :: handle = c_null_ptr
    contains
        procedure :: open => open_store
        procedure :: exists, refresh, finalize
        procedure :: close => close_store
    end type

    !> One checkpoint event.
    type, public :: cairn_writer
        type(c_ptr), private :: handle = c_null_ptr
    contains
        procedure :: begin, commit, discard
        procedure, private :: write_real32, write_real64, write_int8, write_int32, write_int64
        generic :: write => write_real32, write_real64, write_int8, write_int32, write_int64
    end type

    !> A lookup takes the highest step, unless it is given `step` or `time`.
    type, public :: cairn_reader
        type(c_ptr), private :: handle = c_null_ptr
    contains
        procedure :: open => open_reader
        procedure :: inquire
        procedure :: close => close_reader
        procedure, private :: read_real32, read_real64, read_int8, read_int32, read_int64
        generic :: read => read_real32, read_real64, read_int8, read_int32, read_int64
    end type

    abstract interface
        !> Gives each rank the largest of their values: MPI_Allreduce with MPI_MAX.
        integer(int64) function cairn_maximum(value)
            import
            integer(int64), intent(in) :: value
        end function
    end interface

    type :: collective
        procedure(cairn_maximum), pointer, nopass :: maximum => null()
    end type

    !> Saves the arrays of every rank as one snapshot, when the config's schedule says so.
    type, public :: cairn_coordinator
        type(c_ptr), private :: handle = c_null_ptr
        type(collective), pointer, private :: group => null()
    contains
        procedure :: open => open_coordinator
        procedure :: restore, request_save, finish
        procedure :: step => report_step
        procedure :: save => save_now
        procedure :: close => close_coordinator
        procedure, private :: add_real32, add_real64, add_int8, add_int32, add_int64
        generic :: add => add_real32, add_real64, add_int8, add_int32, add_int64
    end type

contains

    !> Why the last failure happened.
    function cairn_error_message() result(message)
        character(:), allocatable :: message
        character(kind=c_char), pointer :: text(:)
        call c_f_pointer(c_last_error(), text, [c_strlen(c_last_error())])
        allocate (character(size(text)) :: message)
        message = transfer(text, message)
    end function

    !> Reads a time such as "2015-12-01 06:00".
    integer(int64) function cairn_time(text, stat)
        character(*), intent(in) :: text
        integer, intent(out), optional :: stat
        call report(c_parse_time(terminated(text), cairn_time), stat)
    end function

    !> `name` is a config file, or PLUGIN:PATH such as "file:checkpoints".
    subroutine open_store(self, name, read_only, stat)
        class(cairn_store), intent(out) :: self
        character(*), intent(in) :: name
        logical, intent(in), optional :: read_only
        integer, intent(out), optional :: stat
        call report(c_open(terminated(name), flag(read_only), self%handle), stat)
    end subroutine

    !> False only where no store has been made yet.
    logical function exists(self, stat)
        class(cairn_store), intent(in) :: self
        integer, intent(out), optional :: stat
        integer(c_int32_t) :: status, there
        status = c_exists(self%handle, there)
        call report(status, stat)
        exists = .true.
        if (status == cairn_ok) exists = there /= 0
    end function

    !> Lets readers opened from now on see what other processes have committed.
    subroutine refresh(self, stat)
        class(cairn_store), intent(in) :: self
        integer, intent(out), optional :: stat
        call report(c_refresh(self%handle), stat)
    end subroutine

    !> Makes every commit so far durable.
    subroutine finalize(self, stat)
        class(cairn_store), intent(in) :: self
        integer, intent(out), optional :: stat
        call report(c_finalize(self%handle), stat)
    end subroutine

    !> Finalizes, and lets go of the store.
    subroutine close_store(self, stat)
        class(cairn_store), intent(inout) :: self
        integer, intent(out), optional :: stat
        call report(c_close(taken(self%handle)), stat)
    end subroutine

    !> Starts an event, whose commit is strict unless it is `relaxed`.
    subroutine begin(self, store, relaxed, stat)
        class(cairn_writer), intent(inout) :: self
        type(cairn_store), intent(in) :: store
        logical, intent(in), optional :: relaxed
        integer, intent(out), optional :: stat
        type(c_ptr) :: opened
        call report(c_begin(store%handle, 1_c_int32_t - flag(relaxed), opened), stat)
        ! A writer that is begun twice keeps the event that it has in flight.
        if (c_associated(opened)) self%handle = opened
    end subroutine

    subroutine commit(self, stat)
        class(cairn_writer), intent(inout) :: self
        integer, intent(out), optional :: stat
        call report(c_commit(taken(self%handle)), stat)
    end subroutine

    subroutine discard(self)
        class(cairn_writer), intent(inout) :: self
        call c_discard(taken(self%handle))
    end subroutine

    subroutine open_reader(self, store, stat)
        class(cairn_reader), intent(out) :: self
        type(cairn_store), intent(in) :: store
        integer, intent(out), optional :: stat
        call report(c_open_reader(store%handle, c_null_funptr, c_null_ptr, self%handle), stat)
    end subroutine

    !> Finds a record without an array for it, as when its size is not known.
    subroutine inquire(self, id, found, step, time, stat)
        class(cairn_reader), intent(in) :: self
        character(*), intent(in), target :: id
        type(cairn_found), intent(out) :: found
        integer(int64), intent(in), optional :: step, time
        integer, intent(out), optional :: stat
        type(c_record) :: record
        call report(c_find(self%handle, query_for(id, step, time), record), stat)
        found = found_in(record)
    end subroutine

    subroutine close_reader(self, stat)
        class(cairn_reader), intent(inout) :: self
        integer, intent(out), optional :: stat
        call report(c_close_reader(taken(self%handle)), stat)
    end subroutine

    !> With several ranks, give this one's number from 0, how many there are, and `maximum`.
    subroutine open_coordinator(self, name, rank, ranks, maximum, stat)
        class(cairn_coordinator), intent(out) :: self
        character(*), intent(in) :: name
        integer, intent(in), optional :: rank, ranks
        procedure(cairn_maximum), optional :: maximum
        integer, intent(out), optional :: stat
        type(c_ranks) :: place
        if (present(rank)) place%rank = rank
        if (present(ranks)) place%size = ranks
        if (present(maximum)) then
            allocate (self%group)
            self%group%maximum => maximum
            place%context = c_loc(self%group)
            place%maximum = c_funloc(maximum_for_c)
        end if
        call report(c_open_coordinator(terminated(name), place, self%handle), stat)
    end subroutine

    integer(c_int64_t) function maximum_for_c(context, value) bind(c, name="")
        type(c_ptr), value :: context
        integer(c_int64_t), value :: value
        type(collective), pointer :: group
        call c_f_pointer(context, group)
        maximum_for_c = group%maximum(value)
    end function

    !> Fills every array. `step` and `time` come in as where a fresh run begins, and go out as where this one does.
    subroutine restore(self, step, time, fresh, stat)
        class(cairn_coordinator), intent(in) :: self
        integer(int64), intent(inout) :: step, time
        logical, intent(out), optional :: fresh
        integer, intent(out), optional :: stat
        type(c_resumed) :: resumed
        resumed = c_resumed(step, time)
        call report(c_restore(self%handle, step, time, resumed), stat)
        step = resumed%step
        time = resumed%time
        if (present(fresh)) fresh = resumed%fresh /= 0
    end subroutine

    !> Reports the step just reached, and saves if the schedule says so.
    subroutine report_step(self, step, time, saved, requested, stat)
        class(cairn_coordinator), intent(in) :: self
        integer(int64), intent(in) :: step, time
        logical, intent(out), optional :: saved, requested
        integer, intent(out), optional :: stat
        type(c_outcome) :: outcome
        call report(c_step(self%handle, step, time, outcome), stat)
        if (present(saved)) saved = outcome%saved /= 0
        if (present(requested)) requested = outcome%requested /= 0
    end subroutine

    subroutine save_now(self, step, time, stat)
        class(cairn_coordinator), intent(in) :: self
        integer(int64), intent(in) :: step, time
        integer, intent(out), optional :: stat
        call report(c_save(self%handle, step, time), stat)
    end subroutine

    !> Asks for a save at the next step. False unless the schedule has "manual".
    logical function request_save(self)
        class(cairn_coordinator), intent(in) :: self
        request_save = c_request_save(self%handle) /= 0
    end function

    !> Saves the last step if the schedule wants that, and makes every save durable.
    subroutine finish(self, stat)
        class(cairn_coordinator), intent(in) :: self
        integer, intent(out), optional :: stat
        call report(c_finish(self%handle), stat)
    end subroutine

    subroutine close_coordinator(self)
        class(cairn_coordinator), intent(inout) :: self
        call c_close_coordinator(taken(self%handle))
        if (associated(self%group)) deallocate (self%group)
    end subroutine

#define ELEMENT real(real32)
#define WRITE_ARRAY write_real32
#define READ_ARRAY read_real32
#define ADD_ARRAY add_real32
#include "arrays.inc"

#define ELEMENT real(real64)
#define WRITE_ARRAY write_real64
#define READ_ARRAY read_real64
#define ADD_ARRAY add_real64
#include "arrays.inc"

#define ELEMENT integer(int8)
#define WRITE_ARRAY write_int8
#define READ_ARRAY read_int8
#define ADD_ARRAY add_int8
#include "arrays.inc"

#define ELEMENT integer(int32)
#define WRITE_ARRAY write_int32
#define READ_ARRAY read_int32
#define ADD_ARRAY add_int32
#include "arrays.inc"

#define ELEMENT integer(int64)
#define WRITE_ARRAY write_int64
#define READ_ARRAY read_int64
#define ADD_ARRAY add_int64
#include "arrays.inc"

    subroutine report(status, stat)
        integer(c_int32_t), intent(in) :: status
        integer, intent(out), optional :: stat
        character(:), allocatable :: message
        if (present(stat)) then
            stat = status
        else if (status /= cairn_ok) then
            message = "cairn: "//cairn_error_message()
            error stop message
        end if
    end subroutine

    type(c_ptr) function taken(handle)
        type(c_ptr), intent(inout) :: handle
        taken = handle
        handle = c_null_ptr
    end function

    integer(c_int32_t) function flag(option)
        logical, intent(in), optional :: option
        flag = 0
        if (present(option)) flag = merge(1, 0, option)
    end function

    function terminated(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1) :: terminated
        terminated = trim(text)//c_null_char
    end function

    type(c_bytes) function bytes_of(id)
        character(*), intent(in), target :: id
        bytes_of = c_bytes(c_loc(id), len_trim(id, c_size_t))
    end function

    type(c_query) function query_for(id, step, time) result(query)
        character(*), intent(in), target :: id
        integer(int64), intent(in), optional :: step, time
        query = c_query(bytes_of(id), c_latest, 0)
        if (present(step) .and. present(time)) error stop "cairn: a lookup takes a step or a time, not both"
        if (present(step)) query = c_query(query%id, c_at_step, step)
        if (present(time)) query = c_query(query%id, c_at_time, time)
    end function

    type(cairn_found) function found_in(record)
        type(c_record), intent(in) :: record
        found_in = cairn_found(record%step, record%time, record%epoch, record%payload_size)
    end function
end module
