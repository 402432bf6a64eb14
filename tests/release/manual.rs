//! The README and `docs/`.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use delegant_platform::model::audit::EventKind;

/// The text and the target of each link that stays in the project.
fn links(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let split = |(at, _)| {
        Some((
            page[..at].rsplit_once('[')?.1,
            page[at + 2..].split_once(')')?.0,
        ))
    };
    page.match_indices("](")
        .filter_map(split)
        .filter(|(_, target)| !target.starts_with("https://"))
}

fn has_heading(page: &str, anchor: &str) -> bool {
    let slug = |line: &str| {
        line.trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace([',', '?', '\''], "")
            .replace(' ', "-")
    };
    page.lines()
        .any(|line| line.starts_with('#') && slug(line) == anchor)
}

#[test]
fn every_link_leads_to_its_file_heading_or_test() {
    let pages = std::fs::read_dir("docs")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    for page in pages.chain([PathBuf::from("README.md")]) {
        for (text, target) in links(&read_to_string(&page).unwrap()) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(Path::new(file))
            };
            assert!(file.exists(), "{page:?}: {target}");
            assert!(
                anchor.is_empty() || has_heading(&read_to_string(&file).unwrap(), anchor),
                "{page:?}: {target}"
            );
            if target.starts_with("../tests/") && text.contains('_') {
                assert!(
                    read_to_string(&file)
                        .unwrap()
                        .contains(&format!("fn {}(", text.trim_matches('`'))),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn the_manual_lists_every_audit_event() {
    let page = include_str!("../../docs/audit.md");
    let is_listed = |kind: &EventKind| {
        let (family, action) = kind.as_str().split_once('.').unwrap();
        let mut rows = page
            .lines()
            .filter_map(|line| line.strip_prefix("| ")?.split_once(" | "));
        rows.any(|(families, rest)| {
            families.contains(&format!("`{family}`")) && rest.contains(&format!("`{action}`"))
        })
    };

    assert_eq!(
        Vec::from_iter(
            EventKind::ALL
                .iter()
                .copied()
                .filter(|kind| !is_listed(kind))
        ),
        []
    );
}
