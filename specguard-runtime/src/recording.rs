//! Exchanges on disk: cheap to write from a debug build, and quick to read.
//!
//! A file starts with `SPECGUARD-REC\n` and the format version. Records follow, each a *field*
//! that holds one exchange. A field is a length and that many bytes; numbers are 32 bits, little
//! endian. An exchange is the fields operation (empty when unknown), method, URL, request headers
//! and request body, the numbers status and truncated, and the fields response headers and response
//! body. Headers are a field that holds a field for each name and one for each value.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bytes::{Buf, Bytes};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};

use crate::exchange::{Exchange, HttpRequest, HttpResponse};
use crate::private_file;

/// The variable that names the folder for recordings.
pub const RECORD_DIR_VARIABLE: &str = "SPECGUARD_RECORD_DIR";
/// The version of the format.
pub const FORMAT_VERSION: u32 = 1;
/// The extension of a recording's file name.
pub const EXTENSION: &str = "exchanges";

const MAGIC: &[u8] = b"SPECGUARD-REC\n";
const MAX_RECORD_BYTES: usize = 1 << 30;

/// The recordings in `folder`, in the order of their names.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    private_file::list(folder, EXTENSION)
}

/// Appends exchanges to a file of its own. Threads may share it.
#[derive(Debug)]
pub struct Writer {
    file: Mutex<File>,
}

impl Writer {
    /// Starts a new file in `folder` that only its owner can read.
    pub fn create_in(folder: &Path) -> io::Result<Self> {
        let (_, mut file) = private_file::create_in(folder, EXTENSION)?;
        file.write_all(&[MAGIC, &FORMAT_VERSION.to_le_bytes()].concat())?;
        let file = Mutex::new(file);
        Ok(Self { file })
    }

    /// Appends `exchange`, with the values of credential headers masked.
    pub fn append(&self, exchange: &Exchange) -> io::Result<()> {
        let record = encode(exchange);
        if record.len() > MAX_RECORD_BYTES {
            return Err(io::Error::other("the exchange is larger than 1 GiB"));
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_all(&record)
    }
}

fn encode(exchange: &Exchange) -> Vec<u8> {
    let (request, response) = (&exchange.request, &exchange.response);
    let mut record = Vec::with_capacity(1024 + request.body.len() + response.body.len());
    put_nested(&mut record, |record| {
        let operation = exchange.operation.as_deref().unwrap_or_default();
        put(record, operation.as_bytes());
        put(record, request.method.as_str().as_bytes());
        put(record, request.url.as_bytes());
        put_headers(record, &request.headers);
        put(record, &request.body);
        record.extend_from_slice(&u32::from(response.status.as_u16()).to_le_bytes());
        record.extend_from_slice(&u32::from(response.truncated).to_le_bytes());
        put_headers(record, &response.headers);
        put(record, &response.body);
    });
    record
}

fn put(record: &mut Vec<u8>, field: &[u8]) {
    record.extend_from_slice(&(field.len() as u32).to_le_bytes());
    record.extend_from_slice(field);
}

fn put_nested(record: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    put(record, &[]);
    let start = record.len();
    fill(record);
    let length = (record.len() - start) as u32;
    record[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

fn put_headers(record: &mut Vec<u8>, headers: &HeaderMap) {
    put_nested(record, |record| {
        for (name, value) in headers {
            let secret = value.is_sensitive()
                || matches!(
                    name.as_str(),
                    "authorization" | "proxy-authorization" | "cookie" | "set-cookie" | "x-api-key"
                );
            put(record, name.as_str().as_bytes());
            put(
                record,
                if secret {
                    b"[REDACTED]"
                } else {
                    value.as_bytes()
                },
            );
        }
    });
}

/// Streams the exchanges of one recording. A last record that a killed process tore is left out.
#[derive(Debug)]
pub struct Reader<R = BufReader<File>> {
    source: R,
    finished: bool,
}

impl Reader {
    /// Opens the recording at `path`.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::new(BufReader::with_capacity(1 << 16, File::open(path)?))
    }
}

impl<R: Read> Reader<R> {
    /// Reads a recording from `source`. Refuses one of a newer format.
    pub fn new(mut source: R) -> io::Result<Self> {
        let mut magic = [0; MAGIC.len()];
        if fill(&mut source, &mut magic)? && magic != MAGIC {
            return Err(invalid("this is not a SpecGuard recording"));
        }
        match read_number(&mut source)? {
            Some(version) if version > FORMAT_VERSION => Err(invalid(&format!(
                "the recording has format {version}, and this SpecGuard reads {FORMAT_VERSION}: \
                 upgrade SpecGuard"
            ))),
            version => Ok(Self {
                source,
                finished: version.is_none(),
            }),
        }
    }

    fn read(&mut self) -> io::Result<Option<Exchange>> {
        let damaged = || invalid("the recording is damaged");
        let Some(length) = read_number(&mut self.source)? else {
            return Ok(None);
        };
        if length as usize > MAX_RECORD_BYTES {
            return Err(damaged());
        }
        let mut record = vec![0; length as usize];
        if !fill(&mut self.source, &mut record)? {
            return Ok(None);
        }
        decode(&mut record.into()).map(Some).ok_or_else(damaged)
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = io::Result<Exchange>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let next = self.read().transpose();
        self.finished = !matches!(next, Some(Ok(_)));
        next
    }
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

/// Whether `source` had enough left to fill `buffer`.
fn fill(source: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match source.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        result => result.map(|()| true),
    }
}

fn read_number(source: &mut impl Read) -> io::Result<Option<u32>> {
    let mut bytes = [0; 4];
    Ok(fill(source, &mut bytes)?.then(|| u32::from_le_bytes(bytes)))
}

fn decode(record: &mut Bytes) -> Option<Exchange> {
    Some(Exchange {
        operation: Some(take_text(record)?).filter(|key| !key.is_empty()),
        request: HttpRequest {
            method: Method::from_bytes(&take(record)?).ok()?,
            url: take_text(record)?,
            headers: take_headers(record)?,
            body: take(record)?,
        },
        response: HttpResponse {
            status: StatusCode::from_u16(record.try_get_u32_le().ok()?.try_into().ok()?).ok()?,
            truncated: record.try_get_u32_le().ok()? != 0,
            headers: take_headers(record)?,
            body: take(record)?,
        },
    })
}

fn take(record: &mut Bytes) -> Option<Bytes> {
    let length = record.try_get_u32_le().ok()? as usize;
    (length <= record.len()).then(|| record.split_to(length))
}

fn take_text(record: &mut Bytes) -> Option<String> {
    Some(str::from_utf8(&take(record)?).ok()?.to_owned())
}

fn take_headers(record: &mut Bytes) -> Option<HeaderMap> {
    let mut fields = take(record)?;
    let mut headers = HeaderMap::new();
    while !fields.is_empty() {
        let name = HeaderName::from_bytes(&take(&mut fields)?).ok()?;
        let value = HeaderValue::from_maybe_shared(take(&mut fields)?).ok()?;
        headers.try_append(name, value).ok()?;
    }
    Some(headers)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn exchange(rng: &mut Rng) -> Exchange {
        let mut body = || (0..rng.usize(..40)).map(|_| rng.u8(..)).collect();
        let tags = ["a", "b"].map(|tag| (http::header::ETAG, HeaderValue::from_static(tag)));
        Exchange {
            request: HttpRequest {
                method: Method::PATCH,
                url: "http://localhost/pets/1?tag=%C3%A9".into(),
                headers: HeaderMap::new(),
                body: body(),
            },
            response: HttpResponse {
                status: StatusCode::CREATED,
                headers: HeaderMap::from_iter(tags),
                body: body(),
                truncated: rng.bool(),
            },
            operation: rng.bool().then(|| "PATCH /pets/{id}".into()),
        }
    }

    fn recording(exchanges: &[Exchange]) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::create_in(folder.path()).unwrap();
        for exchange in exchanges {
            writer.append(exchange).unwrap();
        }
        std::fs::read(&files_in(folder.path()).unwrap()[0]).unwrap()
    }

    fn read(bytes: &[u8]) -> io::Result<Vec<Exchange>> {
        Reader::new(bytes)?.collect()
    }

    #[test]
    fn a_recording_cut_anywhere_gives_its_whole_records() {
        let mut rng = Rng::with_seed(3);
        let exchanges: Vec<_> = (0..5).map(|_| exchange(&mut rng)).collect();
        let bytes = recording(&exchanges);
        assert_eq!(read(&bytes).unwrap(), exchanges);
        assert_eq!(read(&bytes[..bytes.len() - 1]).unwrap(), exchanges[..4]);
        for length in 0..bytes.len() {
            assert!(exchanges.starts_with(&read(&bytes[..length]).unwrap()));
        }
    }

    #[test]
    fn credentials_are_not_stored() {
        let mut exchange = exchange(&mut Rng::with_seed(4));
        let mut secret = HeaderValue::from_static("hunter2");
        exchange
            .response
            .headers
            .insert("set-cookie", secret.clone());
        exchange
            .request
            .headers
            .insert("authorization", secret.clone());
        secret.set_sensitive(true);
        exchange.request.headers.insert("x-own", secret);
        assert!(!String::from_utf8_lossy(&recording(&[exchange])).contains("hunter2"));
    }

    #[test]
    fn foreign_newer_and_damaged_files_are_refused() {
        let refusal = |parts: &[&[u8]]| read(&parts.concat()).unwrap_err().to_string();
        assert!(refusal(&[b"<html><body>Sign in</body>"]).contains("not a SpecGuard"));
        assert!(refusal(&[MAGIC, &[2, 0, 0, 0]]).contains("upgrade"));
        assert!(refusal(&[MAGIC, &[1, 0, 0, 0, 1, 0, 0, 0, 9]]).contains("damaged"));
    }
}
