! Runs in an empty folder.
program fortran_test
    use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
    use cairn
    implicit none

    call arrays_of_each_type_and_rank_come_back()
    call sections_hold_their_own_elements()
    call failures_give_a_status_and_a_message()
    call a_run_restarts_from_its_snapshot()
    call ranks_agree_through_the_engines_function()

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "not so: "//what
    end subroutine

    subroutine arrays_of_each_type_and_rank_come_back()
        type(cairn_store) :: store
        type(cairn_writer) :: writer
        type(cairn_reader) :: reader
        type(cairn_found) :: found
        character(20) :: padded = "grid"
        real(real32) :: grid(2, 3)
        real(real64) :: scalar
        integer(int8) :: bytes(3)
        integer(int32) :: none(0)
        integer(int64) :: cube(2, 1, 2)

        call store%open("file:types   ")
        call expect(.not. store%exists(), "a new store does not exist")
        call writer%begin(store)
        call writer%write(padded, 1_int64, cairn_time("1970-01-02"), reshape([1., 2., 3., 4., 5., 6.], [2, 3]))
        call writer%write("scalar", 1_int64, 10_int64, 1.5_real64)
        call writer%write("scalar", 2_int64, 20_int64, 2.5_real64)
        call writer%write("bytes", 1_int64, 0_int64, [1_int8, -2_int8, 3_int8])
        call writer%write("none", 1_int64, 0_int64, none)
        call writer%write("cube", huge(1_int64), -1_int64, [1_int64, 2_int64, 3_int64, huge(1_int64)])
        call writer%commit()
        call store%close()

        call store%open("file:types", read_only=.true.)
        call expect(store%exists(), "a written store exists")
        call reader%open(store)
        call reader%read("grid", grid, found=found)
        call expect(all(grid(2, :) == [2., 4., 6.]), "a grid comes back")
        call expect(found%time == 86400 .and. found%bytes == 24 .and. found%epoch > 0, "its fields come back")
        call reader%read("scalar", scalar)
        call expect(scalar == 2.5, "the highest step is the default")
        call reader%read("scalar", scalar, step=1_int64)
        call expect(scalar == 1.5, "a step is found")
        call reader%read("scalar", scalar, time=20_int64)
        call expect(scalar == 2.5, "a time is found")
        call reader%read("bytes", bytes)
        call expect(all(bytes == [1, -2, 3]), "bytes come back")
        call reader%read("none", none)
        call reader%inquire("cube", found)
        call expect(found%bytes == 32 .and. found%step == huge(1_int64), "a size can be asked")
        call reader%read("cube", cube)
        call expect(cube(2, 1, 2) == huge(1_int64), "a cube comes back")
        call reader%close()
        call store%close()
    end subroutine

    subroutine sections_hold_their_own_elements()
        type(cairn_store) :: store
        type(cairn_writer) :: writer
        type(cairn_reader) :: reader
        integer, target :: halo(4, 4), flat(4)
        integer, pointer :: strided(:)
        integer :: i

        halo = reshape([(i, i=1, 16)], [4, 4])
        strided => halo(1, :)
        call store%open("memory:")
        call writer%begin(store, relaxed=.true.)
        call writer%write("inner", 0_int64, 0_int64, halo(2:3, 2:3))
        call writer%write("row", 0_int64, 0_int64, strided)
        call writer%commit()
        call reader%open(store)
        call reader%read("inner", flat)
        call expect(all(flat == [6, 7, 10, 11]), "a section is saved without what lies between")
        call reader%read("row", flat)
        call expect(all(flat == [1, 5, 9, 13]), "so is a pointer with a stride")
        halo = 0
        call reader%read("inner", halo(2:3, 2:3))
        call expect(halo(3, 3) == 11 .and. sum(halo) == 34, "a section is filled and nothing else")
        call reader%close()
        call store%close()
    end subroutine

    subroutine failures_give_a_status_and_a_message()
        type(cairn_store) :: store
        type(cairn_writer) :: writer
        type(cairn_reader) :: reader
        integer :: stat, pair(2)

        call writer%begin(store, stat=stat)
        call expect(stat == cairn_io_error, "a store that is not open is refused")
        call store%open("file:failures")
        call writer%begin(store)
        call writer%write("one", 0_int64, 0_int64, 7)
        call writer%begin(store, stat=stat)
        call expect(stat == cairn_io_error, "a second event is refused")
        call writer%commit()
        call writer%commit(stat)
        call expect(stat == cairn_io_error, "a second commit is refused")
        call writer%begin(store)
        call writer%write("dropped", 0_int64, 0_int64, 7)
        call writer%discard()

        pair = -1
        call reader%open(store)
        call reader%read("dropped", pair, stat=stat)
        call expect(stat == cairn_not_found, "absence is told")
        call expect(index(cairn_error_message(), "'dropped'") > 0, "the message says why")
        call reader%read("one", pair, stat=stat)
        call expect(stat == cairn_io_error .and. all(pair == -1), "another size is refused")
        call reader%close()
        call store%close()
    end subroutine

    subroutine a_run_restarts_from_its_snapshot()
        type(cairn_coordinator) :: run
        real(real64), allocatable, target :: soil(:, :)
        integer, target :: wet_days
        integer(int64) :: step, time
        logical :: fresh, saved
        integer :: unit

        open (newunit=unit, file="run.json")
        write (unit, "(a)") '{"backend": {"plugin": "file", "options": {"path": "run"}},', &
            '"save": {"schedule": {"every_steps": 2}}, "restore": {"if_missing": "start_fresh"}}'
        close (unit)
        allocate (soil(3, 2), source=0.0_real64)
        wet_days = 0
        step = 0
        time = 0

        call run%open("run.json")
        call run%add("soil", soil)
        call run%add("wet days", wet_days)
        call run%restore(step, time, fresh)
        call expect(fresh .and. step == 0, "the first run is fresh")
        call expect(.not. run%request_save(), "this schedule takes no requests")
        do step = 1, 5
            soil = soil + 1
            wet_days = wet_days + 2
            call run%step(step, step*3600, saved)
            call expect(saved .eqv. mod(step, 2_int64) == 0, "the schedule is kept")
        end do
        call run%finish()
        call run%close()

        call run%open("run.json")
        call run%add("soil", soil)
        call run%add("wet days", wet_days)
        call run%restore(step, time, fresh)
        call expect(.not. fresh .and. step == 4 .and. time == 14400, "the next goes on from the last save")
        call expect(all(soil == 4) .and. wet_days == 8, "its arrays are restored")
        call run%close()
    end subroutine

    subroutine ranks_agree_through_the_engines_function()
        type(cairn_coordinator) :: run
        integer :: stat
        call run%open("file:ranks", rank=0, ranks=2, stat=stat)
        call expect(stat == cairn_io_error, "several ranks need a maximum")
        call run%open("file:ranks", rank=0, ranks=2, maximum=beside_a_failed_rank, stat=stat)
        call expect(stat /= cairn_ok, "another's failure is ours")
        call expect(index(cairn_error_message(), "rank 1") > 0, "the message says why")
        call run%close()
    end subroutine

    integer(int64) function beside_a_failed_rank(value)
        integer(int64), intent(in) :: value
        beside_a_failed_rank = max(value, 1_int64)
    end function
end program
