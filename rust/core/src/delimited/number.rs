//! Plain numbers: those that no reader could take for anything else.
//!
//! `007` and whole numbers of over 15 digits are labels that a float would spoil, so they are not.
//! Neither is `12E3`, which is more often a class or a code than 12,000.

const MAX_WHOLE_DIGITS: usize = 15;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const TENS: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
const WHOLE_TENS: [u64; 9] =
    [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// For each `n`, the leading 64 bits of `10^-n` and the power of two that they are scaled by.
const TENTHS: [(u64, u32); 25] = {
    let (mut tenths, mut n) = ([(1 << 63, 63); 25], 1);
    while n < tenths.len() {
        let five = 5u128.pow(n as u32);
        let shift = 64 + five.ilog2();
        tenths[n] = (((1 << shift) / five) as u64, shift + n as u32);
        n += 1;
    }
    tenths
};

/// The first `length` bytes of `text` as a correctly rounded number, if they are a plain one.
/// The bytes after them allow reading whole words, and do not change the result.
#[inline(always)]
pub fn parse(text: &[u8], length: usize, decimal: u8) -> Option<f64> {
    let negative = usize::from(*text.first()? == b'-');
    let (text, length) = (&text[negative..], length.checked_sub(negative)?);
    let value = if let Some(padded) = text.first_chunk()
        && let Some(value) = quickly(padded, length, decimal)
    {
        value
    } else {
        slowly(&text[..length], decimal)?
    };
    Some(value * [1.0, -1.0][negative])
}

/// The usual forms, such as `87.25`, eight digits at a time and with no loop to mispredict.
#[inline(always)]
fn quickly(text: &[u8; 40], length: usize, decimal: u8) -> Option<f64> {
    let word = word_at(text, 0);
    let others = non_digits(word);
    let whole = others.trailing_zeros() as usize / 8;
    if whole == 0 || (whole > 1) & (text[0] == b'0') {
        return None;
    }
    if whole == length {
        return Some(f64::from(first_digits(word, whole)));
    }
    if text[whole] != decimal {
        return None;
    }
    let places = length.checked_sub(whole + 1)?;
    if length <= 8 {
        let before = (1 << (8 * whole)) - 1;
        let digits = word & before | (word >> 8) & !before;
        let all_digits = (others & (others - 1)).trailing_zeros() as usize / 8 >= length;
        return all_digits.then_some(f64::from(first_digits(digits, length - 1)) / TENS[places]);
    }
    let tenth = *TENTHS.get(places)?;
    let (mut mantissa, mut all_digits) = (u64::from(first_digits(word, whole)), true);
    for part in 0..3 {
        let (word, count) =
            (word_at(text, whole + 1 + 8 * part), places.saturating_sub(8 * part).min(8));
        all_digits &= non_digits(word).trailing_zeros() as usize / 8 >= count;
        let digits = u64::from(first_digits(word, count));
        mantissa = mantissa.checked_mul(WHOLE_TENS[count])?.checked_add(digits)?;
    }
    if all_digits && mantissa > 0 && places > 0 { product(mantissa, tenth) } else { None }
}

/// Eight bytes, changed so that a digit is its own value.
#[inline(always)]
fn word_at(text: &[u8; 40], at: usize) -> u64 {
    let bytes = text[at..].first_chunk().copied().unwrap_or_default();
    u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'))
}

/// The top bit of each byte that is above 9.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & (EACH_BYTE * 0x7f)) + EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80)
}

/// The number whose digits are the lowest `count` bytes of `word`, the first in the lowest.
#[inline(always)]
fn first_digits(word: u64, count: usize) -> u32 {
    let word = word.unbounded_shl(64 - 8 * count as u32);
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// Eisel and Lemire's method. The true product is above `high` by less than two, so the two round
/// alike unless the bits that rounding drops are about to carry.
#[inline(always)]
fn product(mantissa: u64, (tenth, shift): (u64, u32)) -> Option<f64> {
    let up = mantissa.leading_zeros();
    let high = ((u128::from(mantissa << up) * u128::from(tenth)) >> 64) as u64;
    let scale = f64::from_bits(u64::from(1023 + 65 - up - shift) << 52);
    (high & 0x1ff != 0x1ff).then_some((high >> 1 | 1) as i64 as f64 * scale)
}

#[cold]
fn slowly(text: &[u8], decimal: u8) -> Option<f64> {
    let whole = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole == 0 || whole > MAX_WHOLE_DIGITS || (whole > 1 && text[0] == b'0') {
        return None;
    }
    let number = str::from_utf8(text).ok()?;
    match text[whole..] {
        [b',', ..] if decimal == b',' => number.replacen(',', ".", 1).parse().ok(),
        [b'.', ..] if decimal == b'.' => number.parse().ok(),
        [] | [b'e' | b'E', b'+' | b'-', ..] => number.parse().ok(),
        _ => None,
    }
}
