//! `delegant read-file`, by which a server reads one file in a process of its own. See the runtime's `reader`.

use std::io::{Cursor, Read, Write};

use anydoc::{ConvertError, Format};
use anyhow::Result;
use clap::Args;
use delegant_platform::model::attachments::{PAGE_BREAK, Reading, Shown};
use delegant_platform::model::text;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use pdf_inspector::PdfError;
use pulldown_cmark::{Event, Parser};
use rlimit::Resource;

const MAX_MEMORY_BYTES: u64 = 1 << 30;
const MAX_TEXT_MIB: usize = 32;
/// Every provider takes an image within these, also among many others.
const MAX_SIDE: u32 = 2000;
const MAX_IMAGE_BYTES: usize = 3_500_000;
const PICTURES: [ImageFormat; 4] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::Gif,
    ImageFormat::WebP,
];
/// Some providers refuse WebP, and others a GIF that moves.
const TAKEN_EVERYWHERE: [ImageFormat; 2] = [ImageFormat::Png, ImageFormat::Jpeg];
const LOCKED: &str = "It is locked with a password. Save a copy without one.";

#[derive(Args)]
pub struct ReadFile {
    name: String,
}

/// What a model is shown, or why nothing.
type Outcome = Result<Found, String>;

struct Found {
    shown: Shown,
    bytes: Vec<u8>,
    /// What is missing from it.
    problem: Option<String>,
}

impl ReadFile {
    pub fn run(self) -> Result<()> {
        Resource::CORE.set(0, 0)?;
        // It fails only where the limit is lower already, or the system has none.
        Resource::DATA.set(MAX_MEMORY_BYTES, MAX_MEMORY_BYTES).ok();
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        let (media_type, outcome) = read(&self.name, bytes);
        let (reading, shown) = match outcome {
            Ok(Found {
                shown,
                bytes,
                problem,
            }) => (
                Reading {
                    media_type,
                    shown: Some(shown),
                    problem,
                },
                bytes,
            ),
            Err(why) => (
                Reading {
                    media_type,
                    shown: None,
                    problem: Some(text::headline(&why, 400)),
                },
                Vec::new(),
            ),
        };
        let mut output = std::io::stdout().lock();
        writeln!(output, "{}", serde_json::to_string(&reading)?)?;
        output.write_all(&shown)?;
        Ok(output.flush()?)
    }
}

/// With its media type. The bytes say what kind of file it is and, for text, the name does.
fn read(name: &str, bytes: Vec<u8>) -> (String, Outcome) {
    if let Some(format) = image::guess_format(&bytes)
        .ok()
        .filter(|format| PICTURES.contains(format))
    {
        return (format.to_mime_type().to_owned(), picture(format, bytes));
    }
    let named = mime_guess::from_path(name).first_raw();
    let is_called_text = named.is_some_and(|media_type| media_type.starts_with("text/"));
    let format = Format::from_bytes(&bytes)
        .filter(|_| !is_called_text)
        .or(Format::from_path(name.as_ref()));
    let outcome = match format {
        _ if bytes.is_empty() => Err("It is empty.".to_owned()),
        Some(Format::Pdf) => return ("application/pdf".to_owned(), pdf(&bytes)),
        Some(Format::Csv) | None => match text::decode(&bytes) {
            Ok(page) if named == Some("text/html") => web_page(&page),
            Ok(text) => return (named.unwrap_or("text/plain").to_owned(), words(text, None)),
            Err(not_unicode) if is_called_text || !bytes.contains(&0) => Err(not_unicode.detail),
            Err(_) => Err("It is broken, or of a kind that is not read. Text, PDF, Office files, PNG, JPEG, GIF and WebP are.".to_owned()),
        },
        Some(format) => office(&bytes, format),
    };
    (
        named.unwrap_or("application/octet-stream").to_owned(),
        outcome,
    )
}

fn words(text: String, pages: Option<u32>) -> Outcome {
    if text.trim().is_empty() {
        return Err("It has no text.".to_owned());
    } else if text.len() > MAX_TEXT_MIB << 20 {
        return Err(format!(
            "Its text is over {MAX_TEXT_MIB} MiB. Split it into smaller files."
        ));
    }
    let text = text::storable(&text);
    Ok(Found {
        shown: Shown::Text {
            chars: text.chars().count(),
            pages,
        },
        bytes: text.into(),
        problem: None,
    })
}

fn web_page(page: &str) -> Outcome {
    let converter = htmd::HtmlToMarkdown::builder()
        .skip_tags(vec!["script", "style", "img", "svg"])
        .build();
    words(unescaped(&converter.convert(page).map_err(broken)?), None)
}

/// Without the backslashes of Markdown, which would spoil a name or a path for a search, a quote or a command.
fn unescaped(markdown: &str) -> String {
    let mut plain = String::with_capacity(markdown.len());
    let mut copied = 0;
    let mut last_text_end = 0;
    for (event, place) in Parser::new(markdown).into_offset_iter() {
        if let Event::Text(_) = event {
            if place.start > last_text_end && markdown[..place.start].ends_with('\\') {
                plain += &markdown[copied..place.start - 1];
                copied = place.start;
            }
            last_text_end = place.end;
        }
    }
    plain + &markdown[copied..]
}

fn office(bytes: &[u8], format: Format) -> Outcome {
    match anydoc::to_markdown_bytes(bytes, format) {
        Ok(markdown) => words(unescaped(&markdown), None),
        Err(ConvertError::Encrypted) => Err(LOCKED.to_owned()),
        Err(ConvertError::ResourceLimit { detail, .. }) => {
            Err(format!("It unpacks to more than a file may: {detail}."))
        }
        Err(other) => Err(broken(other)),
    }
}

/// By page, so that a passage can name its page, and one scanned page does not cost the others.
fn pdf(bytes: &[u8]) -> Outcome {
    let pages = match pdf_inspector::extract_pages_markdown_mem(bytes, None) {
        Ok(read) => read.pages,
        Err(PdfError::Encrypted) => return Err(LOCKED.to_owned()),
        Err(other) => return Err(broken(other)),
    };
    let blank = Vec::from_iter(
        pages
            .iter()
            .filter(|page| page.markdown.trim().is_empty())
            .map(|page| (page.page + 1).to_string()),
    );
    if blank.len() == pages.len() {
        return Err("It has no text, as a scan has none. Run it through OCR first.".to_owned());
    }
    let texts = pages.iter().map(|page| {
        format!(
            "[Page {}]\n{}\n",
            page.page + 1,
            page.markdown.replace(PAGE_BREAK, "\n").trim()
        )
    });
    let text = Vec::from_iter(texts).join(&PAGE_BREAK.to_string());
    let problem = (!blank.is_empty()).then(|| {
        format!(
            "These pages have no text, and may be scans: {}.",
            text::headline(&blank.join(", "), 200)
        )
    });
    Ok(Found {
        problem,
        ..words(text, u32::try_from(pages.len()).ok())?
    })
}

/// Decoded in any case, because a provider refuses a whole conversation for one broken image.
fn picture(format: ImageFormat, bytes: Vec<u8>) -> Outcome {
    let unread = |error| match error {
        image::ImageError::Limits(_) => "The image has too many pixels. Scale it down.".to_owned(),
        other => broken(other),
    };
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format)
        .into_decoder()
        .map_err(unread)?;
    image::Limits::default()
        .reserve(decoder.total_bytes())
        .map_err(unread)?;
    let orientation = decoder.orientation().map_err(unread)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(unread)?;
    let as_shown = |format: ImageFormat, bytes| Found {
        shown: Shown::Image {
            media_type: format.to_mime_type().to_owned(),
        },
        bytes,
        problem: None,
    };
    if image.width().max(image.height()) > MAX_SIDE {
        image = image.thumbnail(MAX_SIDE, MAX_SIDE);
    } else if bytes.len() <= MAX_IMAGE_BYTES && TAKEN_EVERYWHERE.contains(&format) {
        return Ok(as_shown(format, bytes));
    }
    image.apply_orientation(orientation);
    let written = |image: &DynamicImage, format| {
        let mut output = Cursor::new(Vec::new());
        image
            .write_to(&mut output, format)
            .map(|()| output.into_inner())
            .map_err(unread)
    };
    // PNG keeps a screenshot's letters sharp.
    if format != ImageFormat::Jpeg {
        let png = written(&image, ImageFormat::Png)?;
        if png.len() <= MAX_IMAGE_BYTES {
            return Ok(as_shown(ImageFormat::Png, png));
        }
    }
    Ok(as_shown(
        ImageFormat::Jpeg,
        written(&image.into_rgb8().into(), ImageFormat::Jpeg)?,
    ))
}

fn broken(cause: impl std::fmt::Display) -> String {
    format!("It is broken: {}.", cause.to_string().trim_end_matches('.'))
}
