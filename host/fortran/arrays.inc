    ! The procedures that take a scalar or an array of any rank. cairn.F90 includes them once for each type.

    subroutine WRITE_ARRAY(self, id, step, time, values, stat)
        class(cairn_writer), intent(in) :: self
        character(*), intent(in), target :: id
        integer(int64), intent(in) :: step, time
        ELEMENT, intent(in), contiguous, target :: values(..)
        integer, intent(out), optional :: stat
        call report(c_write(self%handle, bytes_of(id), step, time, c_loc(values), c_sizeof(values)), stat)
    end subroutine

    !> A payload of another size than `values` is an error, and leaves them as they were.
    subroutine READ_ARRAY(self, id, values, step, time, found, stat)
        class(cairn_reader), intent(in) :: self
        character(*), intent(in), target :: id
        ELEMENT, intent(inout), contiguous, target :: values(..)
        integer(int64), intent(in), optional :: step, time
        type(cairn_found), intent(out), optional :: found
        integer, intent(out), optional :: stat
        type(c_record), allocatable :: record ! Absent unless allocated, which spares filling it.
        if (present(found)) allocate (record)
        call report(c_read(self%handle, query_for(id, step, time), c_loc(values), c_sizeof(values), record), stat)
        if (present(found)) found = found_in(record)
    end subroutine

    !> `values` must stay where they are. Taking a pointer makes the compiler refuse a copy, and what is no `target`.
    subroutine ADD_ARRAY(self, id, values, stat)
        class(cairn_coordinator), intent(in) :: self
        character(*), intent(in), target :: id
        ELEMENT, intent(in), pointer :: values(..)
        integer, intent(out), optional :: stat
        if (.not. associated(values)) error stop "cairn: an array to add must be allocated"
        if (.not. is_contiguous(values)) error stop "cairn: an array to add must be contiguous"
        call report(c_add_memory(self%handle, bytes_of(id), c_loc(values), c_sizeof(values)), stat)
    end subroutine

#undef ELEMENT
#undef WRITE_ARRAY
#undef READ_ARRAY
#undef ADD_ARRAY
