//! Reading a skill as it is handed over: a SKILL.md, a zip of its folder, or its files one by one.

use std::collections::BTreeMap;
use std::io::Read;

use serde_json::Value;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::kernel::share::Share;
use crate::kernel::upload::{self, Spool, Upload};
use crate::model::text::{self, Name};
use crate::model::{attachments, front_matter};
use crate::{Error, ErrorKind, Platform, Result};

pub const SKILL_FILE: &str = "SKILL.md";
pub(crate) const MAX_FILES: usize = 500;
const MAX_SKILL_FILE_BYTES: usize = 256 << 10;
/// The format says 1,024, and published skills go a little over that.
const MAX_DESCRIPTION_CHARS: usize = 2000;
const ZIP_SIGNATURE: &[u8] = b"PK";

pub(crate) struct Folder {
    pub files: BTreeMap<String, Upload>,
    /// If not, it is only a SKILL.md, and says nothing of the other files.
    pub is_whole: bool,
    /// From its front matter.
    pub name: Option<String>,
    pub description: String,
    pub warnings: Vec<String>,
}

impl Folder {
    pub fn read(platform: &Platform, share: &Share, upload: &Upload) -> Result<Self> {
        if upload.read(0, ZIP_SIGNATURE.len())? == ZIP_SIGNATURE {
            return Self::of(inside_its_folder(unpack(platform, share, upload)?)?);
        }
        let only = BTreeMap::from([(SKILL_FILE.to_owned(), upload.clone())]);
        Ok(Self {
            is_whole: false,
            ..Self::of(only)?
        })
    }

    pub fn of(files: BTreeMap<String, Upload>) -> Result<Self> {
        if files.len() > MAX_FILES {
            return Err(too_many());
        }
        if let Some(path) = files.keys().find(|path| {
            path.match_indices('/')
                .any(|(end, _)| files.contains_key(&path[..end]))
        }) {
            return Err(unfit(format!(
                "{:?} lies in a folder that is also a file.",
                text::clip(path, 80)
            )));
        }
        let main = files
            .get(SKILL_FILE)
            .ok_or_else(|| unfit(format!("It has no {SKILL_FILE}.")))?;
        if main.bytes() > MAX_SKILL_FILE_BYTES {
            return Err(too_large(format!(
                "Its {SKILL_FILE} is over {} KiB. Move a part of it to another file.",
                MAX_SKILL_FILE_BYTES >> 10
            )));
        }
        let mut warnings = Vec::new();
        let source = text::decode(&main.read(0, main.bytes())?)?;
        let (keys, _) =
            front_matter::split(&source, &mut warnings).map_err(|error| unfit(error.detail))?;
        let words = |key: &str| {
            keys.get(key)
                .and_then(Value::as_str)
                .map(str::trim)
                .filter(|text| !text.is_empty())
        };
        let whole = words("description").ok_or_else(|| {
            unfit(
                "The front matter has no description, by which an agent would know when to use it.",
            )
        })?;
        if whole.chars().count() > MAX_DESCRIPTION_CHARS {
            warnings.push(format!("Agents are told only the first {MAX_DESCRIPTION_CHARS} characters of its description."));
        }
        if keys.contains_key("allowedtools") {
            warnings
                .push("Its allowed-tools are left out. A skill gives an agent no tool.".to_owned());
        }
        Ok(Self {
            name: words("name").map(str::to_owned),
            description: text::headline(whole, MAX_DESCRIPTION_CHARS),
            files,
            is_whole: true,
            warnings,
        })
    }

    pub fn own_name(&self) -> Result<Name> {
        let slug = text::slug(self.name.as_deref().unwrap_or_default(), Name::MAX_CHARS);
        Name::new(&slug).map_err(|_| unfit("The front matter has no name."))
    }
}

fn unpack(platform: &Platform, share: &Share, upload: &Upload) -> Result<BTreeMap<String, Upload>> {
    let broken = |error: ZipError| match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            unfit("The zip is locked with a password.")
        }
        other => unfit(format!(
            "The zip is broken, or packed in an unusual way: {other}."
        )),
    };
    let mut archive = ZipArchive::new(std::io::BufReader::new(upload.open()?)).map_err(broken)?;
    let mut files = BTreeMap::new();
    let mut total = 0;
    let mut buffer = vec![0; 64 << 10];
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(broken)?;
        if entry.is_dir() {
            continue;
        }
        let path = attachments::inner_path("file", entry.name())?;
        if path.split('/').any(is_clutter) {
            continue;
        }
        if entry.is_symlink() {
            return Err(unfit(format!(
                "{:?} is a link, which may lead out of the folder. Put the file itself there.",
                text::clip(&path, 80)
            )));
        }
        if files.len() == MAX_FILES {
            return Err(too_many());
        }
        // The sizes that a zip states may be false, so the bytes are counted as they come.
        let mut spool = Spool::new(platform, share)?;
        while let read @ 1.. = entry
            .read(&mut buffer)
            .map_err(|error| broken(error.into()))?
        {
            total += read;
            if total > upload::MAX_BYTES {
                return Err(too_large(format!(
                    "The zip unpacks to over {} MiB.",
                    upload::MAX_BYTES >> 20
                )));
            }
            spool.add(&buffer[..read])?;
        }
        files.insert(path, spool.finish());
    }
    Ok(files)
}

/// What file managers and git leave in a folder.
fn is_clutter(name: &str) -> bool {
    ["__MACOSX", ".DS_Store", "Thumbs.db", ".git"].contains(&name) || name.starts_with("._")
}

/// People zip the folder as often as its contents.
fn inside_its_folder(files: BTreeMap<String, Upload>) -> Result<BTreeMap<String, Upload>> {
    let is_main = |path: &&String| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
    };
    let depth = |path: &&String| path.matches('/').count();
    let least = files.keys().filter(is_main).map(|path| depth(&path)).min();
    let outermost = Vec::from_iter(
        files
            .keys()
            .filter(is_main)
            .filter(|path| Some(depth(path)) == least),
    );
    let main = match outermost[..] {
        [] => return Err(unfit(format!("The zip has no {SKILL_FILE}."))),
        [only] => only.clone(),
        _ => {
            return Err(unfit(format!(
                "The zip holds {} skills. Zip each by itself.",
                outermost.len()
            )));
        }
    };
    let folder = &main[..main.len() - SKILL_FILE.len()];
    let inner = |(path, file): (String, Upload)| {
        let inside = if path == main {
            SKILL_FILE
        } else {
            path.strip_prefix(folder)?
        };
        Some((inside.to_owned(), file))
    };
    Ok(files.into_iter().filter_map(inner).collect())
}

fn unfit(why: impl std::fmt::Display) -> Error {
    Error::invalid("file", why)
}

fn too_large(why: String) -> Error {
    Error::new(ErrorKind::TooLarge, "too_large", why).on("file")
}

fn too_many() -> Error {
    too_large(format!("A skill has at most {MAX_FILES} files."))
}
