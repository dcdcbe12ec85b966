//! Shows a file as bytes without copying it. The copy can take a quarter of the time of a solve.
//!
//! Another process may write to the file meanwhile, or cut it short. So the bytes are only lent to
//! a computation, whose result is thrown away if the file has changed. Reading beyond the end of a
//! shortened file would raise `SIGBUS` and kill us; a handler puts zeros in the file's place instead.

use std::ffi::{c_int, c_void};
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous, munmap};

/// The one mapping that the handler looks after, and whether it has had to replace it.
static START: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static LENGTH: AtomicUsize = AtomicUsize::new(0);
static IS_LOST: AtomicBool = AtomicBool::new(false);

/// What `compute` makes of the whole of `file`, or `None` if the file cannot be mapped or has not
/// stayed as it was `before`. `compute` must bear bytes that change, and have no other effect.
pub(crate) fn compute_on<T>(
    file: &File,
    before: &Metadata,
    compute: impl FnOnce(&[u8]) -> T,
) -> Option<T> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.try_lock().ok()?;
    let mapping = Mapping::new(file, before.len().try_into().ok()?)?;
    // SAFETY: the range stays readable until `mapping` is dropped, whatever happens to the file.
    // Like every user of a mapping, we rely on changed bytes giving only a wrong result, which is
    // dropped: the readers check each index that they compute, and keep no `str` into the bytes.
    let bytes = unsafe { std::slice::from_raw_parts(mapping.start.cast(), mapping.length) };
    let result = compute(bytes);
    let stamp = |it: &Metadata| (it.len(), it.ctime(), it.ctime_nsec());
    (!IS_LOST.load(SeqCst) && stamp(&file.metadata().ok()?) == stamp(before)).then_some(result)
}

struct Mapping {
    start: *mut c_void,
    length: usize,
    former_action: libc::sigaction,
}

impl Mapping {
    fn new(file: &File, length: usize) -> Option<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::POPULATE;
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start =
            unsafe { mmap(ptr::null_mut(), length, ProtFlags::READ, flags, file, 0) }.ok()?;
        START.store(start, SeqCst);
        LENGTH.store(length, SeqCst);
        IS_LOST.store(false, SeqCst);
        // SAFETY: zeros are a valid `sigaction`, and the handler has the form that its flag asks for.
        let former_action = unsafe {
            let [mut action, mut former]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = on_bus_error as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            libc::sigaction(libc::SIGBUS, &action, &mut former);
            former
        };
        Some(Self { start, length, former_action })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the action is the one that was there, and nothing borrows the range any more.
        unsafe {
            libc::sigaction(libc::SIGBUS, &self.former_action, ptr::null_mut());
            let _ = munmap(self.start, self.length);
        }
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let (start, length) = (START.load(SeqCst), LENGTH.load(SeqCst));
    let flags = MapFlags::PRIVATE | MapFlags::FIXED;
    // SAFETY: the kernel passes a valid `info`, only our own range is replaced, and all of these
    // calls may be made in a handler.
    unsafe {
        let is_ours = (*info).si_addr().addr().wrapping_sub(start.addr()) < length;
        if is_ours && mmap_anonymous(start, length, ProtFlags::READ, flags).is_ok() {
            IS_LOST.store(true, SeqCst);
        } else {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_result_is_kept_only_if_the_file_stays_as_it_was() {
        let sum_after = |change: fn(&File)| {
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&[1; 100_000]).unwrap();
            compute_on(&file, &file.metadata().unwrap(), |bytes| {
                change(&file);
                std::hint::black_box(bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>())
            })
        };
        assert_eq!(sum_after(|_| {}), Some(100_000));
        assert_eq!(sum_after(|file| file.set_len(10).unwrap()), None);
        assert_eq!(sum_after(|mut file| file.write_all(b"more").unwrap()), None);
        assert_eq!(sum_after(|_| {}), Some(100_000));
    }
}
