//! A program's output, with the codes in it that are meant for a terminal.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

const COLOURS: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TextLook {
    /// One of the eight that every terminal has. A bright one counts as its plain one.
    pub colour: Option<&'static str>,
    pub is_bold: bool,
}

pub fn has_terminal_codes(output: &str) -> bool {
    output.contains('\x1b')
}

/// The text of `output`, cut wherever its look changes.
pub fn coloured_pieces(output: &str) -> Vec<(TextLook, String)> {
    if !has_terminal_codes(output) {
        return vec![(TextLook::default(), output.to_owned())];
    }
    let (mut parser, mut pieces) =
        (Parser::<DefaultCharAccumulator>::new(), ColouredPieces::default());
    for byte in output.bytes() {
        parser.advance(&mut pieces, byte);
    }
    pieces.all
}

pub fn without_terminal_codes(output: &str) -> String {
    coloured_pieces(output).into_iter().map(|(_, text)| text).collect()
}

#[derive(Default)]
struct ColouredPieces {
    look: TextLook,
    all: Vec<(TextLook, String)>,
}

impl Perform for ColouredPieces {
    fn print(&mut self, letter: char) {
        match self.all.last_mut() {
            Some((look, text)) if *look == self.look => text.push(letter),
            _ => self.all.push((self.look, letter.into())),
        }
    }

    fn execute(&mut self, byte: u8) {
        if byte.is_ascii_whitespace() {
            self.print(byte.into());
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        if action != b'm' {
            return;
        }
        let mut params = params.iter();
        while let Some(param) = params.next() {
            match *param {
                [0] => self.look = TextLook::default(),
                [1] => self.look.is_bold = true,
                [22] => self.look.is_bold = false,
                [code @ (30..=37 | 90..=97)] => {
                    self.look.colour = Some(COLOURS[usize::from(code % 10)]);
                }
                [39] => self.look.colour = None,
                // The numbers of a larger palette follow, and are no codes of their own.
                [code @ (38 | 48)] => {
                    let numbers = if params.next() == Some(&[2]) { 3 } else { 1 };
                    params.nth(numbers - 1);
                    if code == 38 {
                        self.look.colour = None;
                    }
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_kept_and_other_codes_left_out() {
        let output =
            "\x1b[1;91m失败\x1b[m a\n\x1b[2K\x1b[38;5;31mb\x1b]8;;https://example.com\x07c";
        let failed = TextLook { colour: Some("red"), is_bold: true };
        assert_eq!(
            coloured_pieces(output),
            [(failed, "失败".to_owned()), (TextLook::default(), " a\nbc".to_owned())]
        );
    }
}
