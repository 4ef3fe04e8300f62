//! How much memory this process may have.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// The least of the machine's memory, the limits of its control groups, and `ulimit -v`.
pub fn available_memory() -> usize {
    let mut addresses = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `addresses` is writable, and `sysconf` has no precondition.
    let [pages, page] = unsafe {
        libc::getrlimit(libc::RLIMIT_AS, &raw mut addresses);
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| libc::sysconf(name) as usize)
    };
    let [groups, mounts] = ["/proc/self/cgroup", "/proc/self/mountinfo"].map(read);
    let own = [pages.saturating_mul(page), addresses.rlim_cur as usize];
    group_limits(&groups, &mounts).chain(own).fold(usize::MAX, usize::min)
}

fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The limits of the process's groups and of all around them, in both versions of cgroups.
fn group_limits(groups: &str, mounts: &str) -> impl Iterator<Item = usize> {
    let files = mounts.lines().filter_map(|mount| limit_files(groups, mount)).flatten();
    files.filter_map(|file| read(file).trim().parse().ok())
}

/// `cgroups(7)` and `proc_pid_mountinfo(5)` have the formats.
fn limit_files(groups: &str, mount: &str) -> Option<Vec<PathBuf>> {
    let (place, kind) = mount.split_once(" - ")?;
    let has = |list: &str, wanted| list.split(',').any(|item| item == wanted);
    let (controller, name) = match Vec::from_iter(kind.split(' '))[..] {
        ["cgroup2", ..] => ("", "memory.max"),
        ["cgroup", _, options] if has(options, "memory") => ("memory", "memory.limit_in_bytes"),
        _ => return None,
    };
    let mut lines = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let group = lines.find(|(controllers, _)| has(controllers, controller))?.1;
    let mut fields =
        place.split(' ').skip(3).map(|path| path.replace(r"\040", " ").replace(r"\134", r"\"));
    // A container mounts its own group as the top.
    let (top, folder) = (fields.next()?, PathBuf::from(fields.next()?));
    let below = Path::new(group).strip_prefix(top).ok()?;
    Some(below.ancestors().map(|group| folder.join(group).join(name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn least(files: &[(&str, &str)], groups: &str, mounts: &str) -> Option<usize> {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        group_limits(groups, &mounts.replace("ROOT", root.path().to_str().unwrap())).min()
    }

    #[test]
    fn the_tightest_group_around_the_process_counts() {
        let files =
            [("a/memory.max", "300\n"), ("a/b/memory.max", "max\n"), ("c/memory.max", "5\n")];
        let mounts = "30 25 0:26 / ROOT rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";
        assert_eq!(least(&files, "0::/a/b\n", mounts), Some(300));
        assert_eq!(least(&files, "0::/\n", mounts), None);
    }

    #[test]
    fn a_container_of_version_1_sees_its_group_at_the_top() {
        let files = [
            ("my memory/memory.limit_in_bytes", "700\n"),
            ("my memory/job/memory.limit_in_bytes", "9223372036854771712\n"),
            ("cpu/memory.limit_in_bytes", "5\n"),
        ];
        let mounts = "1 0 0:1 /box ROOT/cpu rw - cgroup cgroup rw,cpu\n\
                      2 0 0:2 /box ROOT/my\\040memory rw - cgroup cgroup rw,blkio,memory";
        assert_eq!(least(&files, "3:cpu:/box\n2:blkio,memory:/box/job\n0::/\n", mounts), Some(700));
    }
}
