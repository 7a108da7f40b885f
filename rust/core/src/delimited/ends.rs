//! Finding separators and line ends 64 bytes at a time.
//!
//! Where a field ends then does not depend on parsing the one before it, so the processor can
//! work on several at once.

const WINDOW: usize = 64;

#[inline(always)]
pub fn is_end(byte: u8, separator: u8) -> bool {
    (byte == separator) | (byte == b'\n') | (byte == b'\r')
}

pub struct Ends<'a> {
    text: &'a [u8],
    separator: u8,
    start: usize,
    /// A bit for each end in the window at `start` that is still to come.
    bits: u64,
}

impl<'a> Ends<'a> {
    #[inline(always)]
    pub fn starting_at(start: usize, text: &'a [u8], separator: u8) -> Self {
        Self { text, separator, start, bits: window_bits(text, start, separator) }
    }

    /// The place of the next end, or the length of the text.
    #[inline(always)]
    pub fn pop(&mut self) -> usize {
        while self.bits == 0 {
            *self = Self::starting_at(self.start + WINDOW, self.text, self.separator);
        }
        let place = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        place.min(self.text.len())
    }
}

#[inline(always)]
fn window_bits(text: &[u8], start: usize, separator: u8) -> u64 {
    let rest = text.get(start..).unwrap_or_default();
    let mut padded;
    let window = if let Some(window) = rest.first_chunk() {
        window
    } else {
        padded = [b'\n'; WINDOW];
        padded[..rest.len()].copy_from_slice(rest);
        &padded
    };
    let mut flags = [0; WINDOW];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from(is_end(byte, separator));
    }
    // The product gathers eight bytes of 0 or 1 into its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .fold(0, |bits, (n, eight)| bits | gather(eight) << (8 * n))
}
