! state-fortran save|restore STORE ID: saves an array as ID, or prints what ID holds.
program state
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use cairn
    implicit none

    character(4096) :: action, name, id
    real(real64) :: soil(3)
    type(cairn_store) :: store
    type(cairn_writer) :: writer
    type(cairn_reader) :: reader
    type(cairn_found) :: found

    if (command_argument_count() /= 3) error stop "usage: state-fortran save|restore STORE ID"
    call get_command_argument(1, action)
    call get_command_argument(2, name)
    call get_command_argument(3, id)

    call store%open(name)
    if (action == "save") then
        soil = [1.5, 2.25, 3.125]
        call writer%begin(store)
        call writer%write(id, 24_int64, cairn_time("2015-12-02"), soil)
        call writer%commit()
    else
        call reader%open(store)
        call reader%read(id, soil, found=found)
        call reader%close()
        print "(i0, 1x, i0, 3(1x, f0.3))", found%step, found%time, soil
    end if
    call store%close()
end program
