/* Puts the code that `solve` and `check` run side by side. The kernel maps a program 64 KiB at a
   time, as it is touched, and this code would otherwise be strewn over more than ten megabytes.
   The patterns match mangled names. One that stops matching costs only time. */
SECTIONS {
  .text.start : {
    /* The way in. */
    *crt1.o(.text)
    *crtbegin*.o(.text)
    *(.text.__wrap_main .text.*solverd3cli3run* .text.*supervise_if_asked* .text.*3log10set_logger*)
    *(.text.*solverd3cli5plain* .text.*solverd3cli7logging4init* .text.*solverd3cli6Global*)
    *(.text.*solverd3cli5solve* .text.*solverd3cli5check* .text.*solverd3cli5input*)
    *(.text.*solverd3cli5setup* .text.*solverd3cli5print* .text.*solverd3cli3say*)
    *(.text.*solverd..config*Default* .text.*solverd8external7*)

    /* What they use of the standard library. */
    *(.text.*___rust_* .text.*___rdl_* .text.*raw_vec* .text.*drop_slow*)
    *(.text.*3std3env* .text.*3std3sys4args* .text.*3std3sys3env* .text.*3std4path* .text.*4time*3now*)
    *(.text.*3std2fs* .text.*3std3sys2fs* .text.*3std2io* .text.*std*process4exit* .text.*3std2rt*)
    *(.text.*4core3str* .text.*core..str..pattern* .text.*5alloc3str* .text.*5alloc6string*)
    *(.text.*4core7unicode* .text.*4core4char* .text.*4core3fmt5write* .text.*5alloc3fmt*)
    *(.text.*6memchr* .text.*std_detect* .text.*rustix7backend*vdso* .text.*rustix7backend5param*)
    *(.text.*from_bytes_with_nul* .text.*5as_fd* .text.*7Instant7elapsed* .text.*4once5futex*)
    *(.text.*memchr..memmem* .text.*6rustix8timespec* .text.*drop_in_place*Vec*OsString*)
    *(.text.*drop_in_place*solverd..job..* .text.*drop_in_place*solverd..sandbox..launcher*)

    /* The work. */
    *(.text.*solverd6engine* .text.*solverd..engine* .text.*solverd3job* .text.*solverd3sys*)
    *(.text.*solverd8protocol* .text.*solverd..protocol*)
    *(.text.*solverd4text* .text.*solverd..text*)
    *(.text.*solverd..problems* .text.*solverd8problems*)
  }
} INSERT BEFORE .text;
