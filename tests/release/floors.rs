//! The shape of the source: imports point down, and no two modules import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const FLOORS: [&str; 9] = [
    "model",
    "kernel",
    "people",
    "resources",
    "agents",
    "work",
    "automation",
    "lifecycle",
    "operating",
];

type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    });
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .collect()
}

/// Each path in a source, with a group such as `a::{b, c::d}` written out as `a::b` and `a::c::d`.
fn paths(source: &str) -> Vec<String> {
    let code = source
        .lines()
        .take_while(|line| *line != "#[cfg(test)]")
        .filter(|line| !line.trim().starts_with("//"));
    let mut found = Vec::new();
    let mut groups = vec![String::new()];
    let mut word = String::new();
    for character in code.flat_map(|line| line.chars().chain([' '])) {
        if character.is_alphanumeric() || "_:".contains(character) {
            word.push(character);
            continue;
        }
        let path = format!("{}{}", groups.last().unwrap(), std::mem::take(&mut word));
        match character {
            '{' if path.ends_with("::") => groups.push(path),
            '}' if groups.len() > 1 => {
                groups.pop();
                found.push(path);
            }
            _ => found.push(path),
        }
    }
    found
}

/// What each module of a crate imports of the others, where a module is the first `depth` parts of a path.
fn imports(folder: &str, depth: usize) -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut all = Imports::new();
    for file in sources(&root) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let own: Module = relative
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .filter(|part| part != "mod")
            .collect();
        let imported = all
            .entry(own.iter().take(depth).cloned().collect())
            .or_default();
        for path in paths(&std::fs::read_to_string(&file).unwrap()) {
            let parts: Vec<_> = path.split("::").collect();
            let ups = parts.iter().take_while(|part| **part == "super").count();
            let (base, rest) = match parts[0] {
                "crate" => (&own[..0], &parts[1..]),
                "super" => (&own[..own.len() - ups], &parts[ups..]),
                _ => continue,
            };
            imported.insert(
                base.iter()
                    .cloned()
                    .chain(rest.iter().map(|part| part.to_string()))
                    .take(depth)
                    .collect(),
            );
        }
    }
    all
}

/// The modules that are in a circle, or that import from one.
fn in_circles(mut imports: Imports) -> Vec<String> {
    let is_leaf = |imports: &Imports, module: &Module| {
        imports[module]
            .iter()
            .all(|other| other == module || !imports.contains_key(other))
    };
    while let Some(leaf) = imports
        .keys()
        .find(|module| is_leaf(&imports, module))
        .cloned()
    {
        imports.remove(&leaf);
    }
    imports.keys().map(|module| module.join("::")).collect()
}

#[test]
fn no_import_in_the_platform_points_up() {
    let imports = imports("platform/src", 2);
    let floor = |module: &Module| FLOORS.iter().position(|floor| *floor == module[0]);
    let mut faults = Vec::new();
    for (module, imported) in imports.iter().filter(|(module, _)| module[0] != "lib") {
        assert!(floor(module).is_some(), "{module:?} is on no floor");
        // Through a floor's own re-exports, its modules could import each other unseen.
        let is_hidden = |other: &Module| {
            module.len() == 2
                && other.len() == 2
                && other[0] == module[0]
                && !other[1].is_empty()
                && !imports.contains_key(other)
        };
        let wrong = imported.iter().filter(|other| {
            !other.is_empty() && (floor(other) > floor(module) || is_hidden(other))
        });
        faults.extend(
            wrong.map(|other| format!("{} imports {}", module.join("::"), other.join("::"))),
        );
    }

    assert_eq!(faults, [""; 0]);
}

#[test]
fn no_two_modules_import_each_other() {
    assert_eq!(in_circles(imports("platform/src", 2)), [""; 0]);
    assert_eq!(in_circles(imports("runtime/src", 1)), [""; 0]);
}

#[test]
fn the_check_sees_grouped_imports_and_circles() {
    let found = paths("use crate::{a::{b, c}, d};");
    assert!(
        ["crate::a::b", "crate::a::c", "crate::d"]
            .iter()
            .all(|path| found.contains(&path.to_string()))
    );

    let edge =
        |from: &str, to: &str| (vec![from.to_owned()], BTreeSet::from([vec![to.to_owned()]]));
    assert_eq!(
        in_circles([edge("a", "b"), edge("b", "a"), edge("c", "d")].into()),
        ["a", "b"]
    );
}
