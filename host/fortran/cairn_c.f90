! The declarations of cairn.h that the module `cairn` uses.
module cairn_c
    use, intrinsic :: iso_c_binding
    implicit none

    type, bind(c) :: c_bytes
        type(c_ptr) :: data = c_null_ptr
        integer(c_size_t) :: size = 0
    end type

    type, bind(c) :: c_record
        type(c_bytes) :: id
        integer(c_int64_t) :: step = 0, time = 0, epoch = 0
        type(c_bytes) :: payload
        integer(c_int64_t) :: payload_size = 0
    end type

    type, bind(c) :: c_query
        type(c_bytes) :: id
        integer(c_int32_t) :: kind
        integer(c_int64_t) :: value
    end type

    type, bind(c) :: c_ranks
        integer(c_int32_t) :: rank = 0, size = 1
        type(c_ptr) :: context = c_null_ptr
        type(c_funptr) :: maximum = c_null_funptr
    end type

    type, bind(c) :: c_resumed
        integer(c_int64_t) :: step = 0, time = 0, epoch = 0
        integer(c_int32_t) :: ranks = 0, fresh = 0
    end type

    type, bind(c) :: c_outcome
        integer(c_int32_t) :: saved = 0, requested = 0
    end type

    integer(c_int32_t), parameter :: c_latest = 0, c_at_step = 1, c_at_time = 2

    interface
        integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function

        type(c_ptr) function c_last_error() bind(c, name="cairn_last_error")
            import
        end function

        integer(c_int32_t) function c_parse_time(text, seconds) bind(c, name="cairn_parse_time")
            import
            character(kind=c_char), intent(in) :: text(*)
            integer(c_int64_t), intent(out) :: seconds
        end function

        integer(c_int32_t) function c_open(name, access, store) bind(c, name="cairn_open")
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int32_t), value :: access
            type(c_ptr), intent(out) :: store
        end function

        integer(c_int32_t) function c_finalize(store) bind(c, name="cairn_finalize")
            import
            type(c_ptr), value :: store
        end function

        integer(c_int32_t) function c_close(store) bind(c, name="cairn_close")
            import
            type(c_ptr), value :: store
        end function

        integer(c_int32_t) function c_exists(store, exists) bind(c, name="cairn_exists")
            import
            type(c_ptr), value :: store
            integer(c_int32_t), intent(out) :: exists
        end function

        integer(c_int32_t) function c_refresh(store) bind(c, name="cairn_refresh")
            import
            type(c_ptr), value :: store
        end function

        integer(c_int32_t) function c_begin(store, durability, writer) bind(c, name="cairn_begin")
            import
            type(c_ptr), value :: store
            integer(c_int32_t), value :: durability
            type(c_ptr), intent(out) :: writer
        end function

        integer(c_int32_t) function c_write(writer, id, step, time, payload, size) bind(c, name="cairn_write")
            import
            type(c_ptr), value :: writer, payload
            type(c_bytes), value :: id
            integer(c_int64_t), value :: step, time
            integer(c_size_t), value :: size
        end function

        integer(c_int32_t) function c_commit(writer) bind(c, name="cairn_commit")
            import
            type(c_ptr), value :: writer
        end function

        subroutine c_discard(writer) bind(c, name="cairn_discard")
            import
            type(c_ptr), value :: writer
        end subroutine

        integer(c_int32_t) function c_open_reader(store, scope, context, reader) bind(c, name="cairn_open_reader")
            import
            type(c_ptr), value :: store, context
            type(c_funptr), value :: scope
            type(c_ptr), intent(out) :: reader
        end function

        integer(c_int32_t) function c_find(reader, query, found) bind(c, name="cairn_find")
            import
            type(c_ptr), value :: reader
            type(c_query), intent(in) :: query
            type(c_record), intent(inout) :: found
        end function

        integer(c_int32_t) function c_read(reader, query, memory, size, found) bind(c, name="cairn_read")
            import
            type(c_ptr), value :: reader, memory
            type(c_query), intent(in) :: query
            integer(c_size_t), value :: size
            type(c_record), intent(inout), optional :: found
        end function

        integer(c_int32_t) function c_close_reader(reader) bind(c, name="cairn_close_reader")
            import
            type(c_ptr), value :: reader
        end function

        integer(c_int32_t) function c_open_coordinator(name, ranks, run) bind(c, name="cairn_open_coordinator")
            import
            character(kind=c_char), intent(in) :: name(*)
            type(c_ranks), intent(in) :: ranks
            type(c_ptr), intent(out) :: run
        end function

        integer(c_int32_t) function c_add_memory(run, id, memory, size) bind(c, name="cairn_add_memory")
            import
            type(c_ptr), value :: run, memory
            type(c_bytes), value :: id
            integer(c_size_t), value :: size
        end function

        integer(c_int32_t) function c_restore(run, step, time, resumed) bind(c, name="cairn_restore")
            import
            type(c_ptr), value :: run
            integer(c_int64_t), value :: step, time
            type(c_resumed), intent(inout) :: resumed
        end function

        integer(c_int32_t) function c_step(run, step, time, outcome) bind(c, name="cairn_step")
            import
            type(c_ptr), value :: run
            integer(c_int64_t), value :: step, time
            type(c_outcome), intent(inout) :: outcome
        end function

        integer(c_int32_t) function c_save(run, step, time) bind(c, name="cairn_save")
            import
            type(c_ptr), value :: run
            integer(c_int64_t), value :: step, time
        end function

        integer(c_int32_t) function c_request_save(run) bind(c, name="cairn_request_save")
            import
            type(c_ptr), value :: run
        end function

        integer(c_int32_t) function c_finish(run) bind(c, name="cairn_finish")
            import
            type(c_ptr), value :: run
        end function

        subroutine c_close_coordinator(run) bind(c, name="cairn_close_coordinator")
            import
            type(c_ptr), value :: run
        end subroutine
    end interface
end module
