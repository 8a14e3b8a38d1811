program native
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use cairn
    implicit none

    character(4096) :: action, name, number
    character(16), allocatable :: ids(:)
    integer(int64), allocatable :: states(:, :)
    integer(int64) :: count, words, at, word, start, finish, rate
    type(cairn_store) :: store
    type(cairn_writer) :: writer
    type(cairn_reader) :: reader

    call get_command_argument(1, action)
    call get_command_argument(2, name)
    call get_command_argument(3, number)
    read (number, *) count
    call get_command_argument(4, number)
    read (number, *) words
    allocate (ids(0:count - 1))
    allocate (states(0:words - 1, 0:count - 1), source=-1_int64)
    do at = 0, count - 1
        write (ids(at), "(a, i0, a)") "cat-", at, ":cfe"
        if (action == "save") states(:, at) = [(at*words + word, word=0, words - 1)]
    end do

    call system_clock(start, rate)
    call store%open(name)
    if (action == "save") then
        call writer%begin(store)
        do at = 0, count - 1
            call writer%write(ids(at), 1_int64, 3600_int64, states(:, at))
        end do
        call writer%commit()
    else
        call reader%open(store)
        do at = 0, count - 1
            call reader%read(ids(at), states(:, at))
        end do
        call reader%close()
    end if
    call store%close()
    call system_clock(finish)
    print *, real(finish - start, real64)/rate

    do at = 0, count - 1
        if (any(states(:, at) /= [(at*words + word, word=0, words - 1)])) error stop "a wrong state"
    end do
end program
