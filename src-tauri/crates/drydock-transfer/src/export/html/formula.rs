//! TeX as MathML, which browsers draw without a script or a font of ours.

use std::sync::LazyLock;

use math_core::{LatexToMathML, MathDisplay};
use regex::Regex;

use super::escape;

/// A longer formula is shown as it was written, and so is one with more groups within each other.
const MOST_BYTES: usize = 4000;
const MOST_DEPTH: usize = 32;
/// The converter recurses for each command that takes an argument, with braces or without.
const STACK_BYTES: usize = 64 << 20;

const ELEMENTS: &str = "math|menclose|mfrac|mi|mmultiscripts|mn|mo|mover|mpadded|mphantom|\
    mprescripts|mroot|mrow|mspace|msqrt|msub|msubsup|msup|mtable|mtd|mtext|mtr|munder|munderover|\
    b|code|em|i|s|span|u";
const ATTRIBUTES: &str = "accent|accentunder|class|depth|display|displaystyle|form|height|largeop|\
    linethickness|lspace|mathvariant|maxsize|minsize|movablelimits|notation|rspace|scriptlevel|\
    stretchy|style|symmetric|width";

static HARMLESS_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let tag = format!(r#"</?(?:{ELEMENTS})(?: (?:{ATTRIBUTES})="[\w\s.:;#%-]*")* ?/?>"#);
    Regex::new(&tag).expect("the pattern is a constant")
});

pub fn render(tex: &str, is_display: bool) -> String {
    mathml(tex, is_display).unwrap_or_else(|| format!("<code>{}</code>", escape(tex.trim())))
}

fn mathml(tex: &str, is_display: bool) -> Option<String> {
    if tex.len() > MOST_BYTES || depth_of(tex) > MOST_DEPTH {
        return None;
    }
    let display = if is_display { MathDisplay::Block } else { MathDisplay::Inline };
    let convert = || {
        let converted = LatexToMathML::default().convert_with_local_state(tex, display);
        // The converter does not escape all that it is given, such as the name of an operator.
        converted
            .ok()
            .map(|it| it.mathml)
            .filter(|it| !HARMLESS_TAG.replace_all(it, "").contains('<'))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, convert).ok()?.join().ok()?
    })
}

fn depth_of(tex: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for letter in tex.chars() {
        match letter {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_adds_no_html() {
        for tex in [r"\text{<script>}", r"\operatorname{<script>}", r"\unknown<script>"] {
            assert!(!render(tex, false).contains("<script"), "{tex}");
        }
    }

    #[test]
    fn common_formulas_are_drawn() {
        for tex in [
            r"a < b \le \sqrt[3]{x} \text{ 米} \quad \operatorname{rank} \mathbf{A}",
            r"\begin{pmatrix} a & b \\ c & d \end{pmatrix} \binom{n}{k} \hat{x}",
            r"\begin{aligned} f(x) &= \begin{cases} 1 & x > 0 \end{cases} \end{aligned}",
            r"\left( \sum_{i=1}^n \int_0^\infty \right) \color{red} \underbrace{x}_y",
        ] {
            assert!(render(tex, true).starts_with("<math"), "{tex}");
        }
    }

    #[test]
    fn no_nesting_overflows_the_stack() {
        assert!(render(&"{".repeat(MOST_BYTES), true).starts_with("<code>"));
        for command in [r"\sqrt", r"\hat", r"\left(", r"\bf", "x^", r"\'"] {
            let tex = command.repeat(MOST_BYTES / command.len() - 1) + " x";
            assert!(render(&tex, true).starts_with('<'), "{command}");
        }
    }
}
