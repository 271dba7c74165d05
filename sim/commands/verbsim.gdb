# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# gdb's side of `verbsim replay --gdb`; debugger.cpp has the variables that it reads.
set pagination off
set confirm off
set print thread-events off
handle SIGVTALRM nostop noprint pass
set $verbsim_borrowed = 0

# Tasks are fibers, which gdb cannot see, so `task` lends their registers to the one real thread.
define verbsim-restore
  if $verbsim_borrowed
    select-frame 0
    set $rip = $verbsim_rip
    set $rsp = $verbsim_rsp
    set $rbp = $verbsim_rbp
    set $verbsim_borrowed = 0
  end
end

define verbsim-too-early
  printf "There is no finding yet. At a crash, `continue` gets to it.\n"
end

define tasks
  if *(char **)&verbsim_gdb_tasks
    printf "%s", *(char **)&verbsim_gdb_tasks
  else
    verbsim-too-early
  end
end
document tasks
List the simulated tasks at the latest finding, with their locks and stacks.
end

define task
  set $verbsim_frame = *(unsigned long **)&verbsim_gdb_frames
  while $verbsim_frame && $verbsim_frame[0] != 0 && $verbsim_frame[0] != $arg0
    set $verbsim_frame = $verbsim_frame + 4
  end
  if !$verbsim_frame || $verbsim_frame[0] == 0
    if !$verbsim_frame
      verbsim-too-early
    else
      if $arg0 == *(long *)&verbsim_gdb_trapped
        printf "Task %d has crashed, and its registers are gone; `run` goes back to them.\n", $arg0
      else
        printf "Task %d has no frame in a module or in the RDMA core.\n", $arg0
      end
    end
  else
    select-frame 0
    if !$verbsim_borrowed
      set $verbsim_rip = $rip
      set $verbsim_rsp = $rsp
      set $verbsim_rbp = $rbp
      set $verbsim_borrowed = 1
    end
    set $rsp = $verbsim_frame[2]
    set $rbp = $verbsim_frame[3]
    set $rip = $verbsim_frame[1]
    frame 0
  end
end
document task
Look at the task with this number: bt, up, info locals and print then apply to it.
end

define hook-continue
  verbsim-restore
end
define hook-step
  verbsim-restore
end
define hook-next
  verbsim-restore
end
define hook-finish
  verbsim-restore
end
define hook-run
  set $verbsim_borrowed = 0
end

break *verbsim_gdb_stop
commands
  silent
  printf "\n%s", *(char **)&verbsim_gdb_finding
  printf "`tasks` lists the tasks, `task N` looks at one, and `continue` goes on.\n\n"
  task *(long*)&verbsim_gdb_culprit
end
