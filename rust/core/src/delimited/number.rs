//! Plain numbers: those that no reader could take for anything else.
//!
//! `007` and whole numbers of over 15 digits are labels that a float would spoil, so they are not.

const POWERS: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
const MAX_WHOLE_DIGITS: usize = 15;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The plain number that `text` starts with, correctly rounded, and its length in bytes.
#[inline(always)]
pub fn prefix(text: &[u8], decimal: u8) -> Option<(f64, usize)> {
    let negative = *text.first()? == b'-';
    let digits = &text[usize::from(negative)..];
    let (value, length) = match digits.first_chunk().and_then(|word| short(word, decimal)) {
        Some(found) => found,
        None => long(digits, decimal)?,
    };
    let signed = f64::from_bits(value.to_bits() | u64::from(negative) << 63);
    Some((signed, length + usize::from(negative)))
}

/// Reads up to seven bytes, such as `87.25`, at once and with no loop to mispredict.
#[inline(always)]
fn short(bytes: &[u8; 8], decimal: u8) -> Option<(f64, usize)> {
    let word = u64::from_le_bytes(*bytes) ^ (EACH_BYTE * u64::from(b'0'));
    let others = (word.wrapping_add(EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80);
    let whole = others.trailing_zeros() as usize / 8;
    if whole == 0 || (whole > 1) & (bytes[0] == b'0') {
        return None;
    }
    let (digits, count, length) = if *bytes.get(whole)? == decimal {
        let end = (others & (others - 1)).trailing_zeros() as usize / 8;
        let before = (1 << (8 * whole)) - 1;
        (word & before | (word >> 8) & !before, end - 1, end)
    } else {
        (word, whole, whole)
    };
    if *bytes.get(length)? | 0x20 == b'e' {
        return None;
    }
    Some((f64::from(eight_digits(digits << (64 - 8 * count))) / POWERS[count - whole], length))
}

/// The number whose decimal digits are the bytes of `word`, the first in the lowest byte.
#[inline(always)]
fn eight_digits(word: u64) -> u32 {
    let pairs = (word.wrapping_mul(10) + (word >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) as u32
}

#[inline(always)]
fn long(text: &[u8], decimal: u8) -> Option<(f64, usize)> {
    let whole = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole == 0 || whole > MAX_WHOLE_DIGITS || (whole > 1) & (text[0] == b'0') {
        return None;
    }
    let next = text.get(whole).copied();
    if next == Some(decimal) && decimal != b'.' {
        return with_point(text, whole);
    }
    // With no decimal mark and no sign, `12E3` is more likely a class or a code than 12,000.
    let goes_on = next == Some(decimal) || matches!(text[whole..], [b'e' | b'E', b'+' | b'-', ..]);
    fast_float2::parse_partial(if goes_on { text } else { &text[..whole] }).ok()
}

fn with_point(text: &[u8], mark: usize) -> Option<(f64, usize)> {
    let mut copy = [0; 48];
    let length = text.len().min(copy.len());
    copy[..length].copy_from_slice(&text[..length]);
    copy[mark] = b'.';
    fast_float2::parse_partial(copy).ok()
}
