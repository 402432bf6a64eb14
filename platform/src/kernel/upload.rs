//! A file on its way into the database. It waits on disk, so that many at once take little memory.

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA256};
use futures_util::{Stream, TryStreamExt};
use parking_lot::Mutex;

use crate::kernel::body;
use crate::kernel::share::{Holding, Share};
use crate::{Error, ErrorKind, Platform, Result};

pub const MAX_BYTES: usize = 25 << 20;
/// The largest file arrives within this at 350 kbit/s.
pub const PATIENCE: Duration = Duration::from_secs(600);
/// A file on disk counts against its share of memory as this fraction of its size, which bounds the disk too.
pub const DISK_DISCOUNT: usize = 24;

/// Clones share the file, which has no name and so is gone with the last of them, or with the process.
#[derive(Clone)]
pub struct Upload {
    file: Arc<Mutex<File>>,
    bytes: usize,
    digest: String,
    _holding: Arc<Holding>,
}

/// An upload that is still being written.
pub struct Spool {
    file: File,
    bytes: usize,
    hash: Context,
    holding: Holding,
}

impl Spool {
    pub fn new(platform: &Platform, share: &Share) -> Result<Self> {
        let file = tempfile::tempfile_in(&platform.data_dir).map_err(no_disk)?;
        Ok(Self {
            file,
            bytes: 0,
            hash: Context::new(&SHA256),
            holding: share.holding(),
        })
    }

    pub fn add(&mut self, piece: &[u8]) -> Result<()> {
        self.bytes += piece.len();
        self.holding.ask_for(self.bytes / DISK_DISCOUNT)?;
        self.hash.update(piece);
        self.file.write_all(piece).map_err(no_disk)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn finish(self) -> Upload {
        Upload {
            file: Arc::new(Mutex::new(self.file)),
            bytes: self.bytes,
            digest: hex::encode(self.hash.finish()),
            _holding: Arc::new(self.holding),
        }
    }
}

impl Upload {
    pub async fn receive(
        platform: &Platform,
        share: &Share,
        declared: Option<&[u8]>,
        pieces: impl Stream<Item = Result<impl AsRef<[u8]>, impl Display>>,
    ) -> Result<Self> {
        must_fit(body::length_in(declared))?;
        let receiving = async {
            let mut spool = Spool::new(platform, share)?;
            let mut pieces = pin!(pieces.map_err(body::unreadable));
            while let Some(piece) = pieces.try_next().await? {
                must_fit(spool.bytes + piece.as_ref().len())?;
                spool.add(piece.as_ref())?;
            }
            Ok(spool.finish())
        };
        body::within(platform, PATIENCE, receiving).await
    }

    pub fn of_bytes(platform: &Platform, share: &Share, bytes: &[u8]) -> Result<Self> {
        must_fit(bytes.len())?;
        let mut spool = Spool::new(platform, share)?;
        spool.add(bytes)?;
        Ok(spool.finish())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn digest(&self) -> &str {
        &self.digest
    }

    /// At most `length` bytes.
    pub fn read(&self, start: usize, length: usize) -> Result<Vec<u8>> {
        let mut piece = vec![0; length.min(self.bytes.saturating_sub(start))];
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(start as u64))
            .and_then(|_| file.read_exact(&mut piece))
            .map_err(Error::internal)?;
        Ok(piece)
    }

    /// The file from its start, for one reader at a time.
    pub fn open(&self) -> Result<File> {
        let mut file = self.file.lock();
        file.rewind()
            .and_then(|()| file.try_clone())
            .map_err(Error::internal)
    }
}

pub fn must_fit(bytes: usize) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::TooLarge,
        "too_large",
        format!("The file is over the limit of {} MiB.", MAX_BYTES >> 20),
    ))
}

fn no_disk(error: std::io::Error) -> Error {
    Error::new(
        ErrorKind::Unavailable,
        "unavailable",
        format!("a file can't be written in the data folder: {error}"),
    )
}
