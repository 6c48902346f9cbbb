"""The 25 instruction types of IFEval (Zhou et al., 2023). A parameter's name is its key in `kwargs`.

Words from the data set are matched as text, never as patterns, and every check takes linear time.
"""

import json
import re
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, validate_call

from eval_platform.judges.ifeval.text import count_sentences, is_in_language, tokens

Relation = Literal["less than", "at least"]
Words = Annotated[str, Field(min_length=1)]
INSTRUCTIONS: dict[str, Callable[..., bool]] = {}


def instruction(name: str) -> Callable[[Callable[..., bool]], Callable[..., bool]]:
    return lambda check: INSTRUCTIONS.setdefault(name, validate_call(check))


def _holds(count: int, relation: Relation, limit: int) -> bool:
    return count < limit if relation == "less than" else count >= limit


def _between_dividers(text: str, divider: str) -> list[str] | None:
    """The parts that dividers separate, or None if one in the middle is blank."""
    parts = [part.strip() for part in text.split(divider)]
    return list(filter(None, parts)) if all(parts[1:-1]) else None


@instruction("keywords:existence")
def has_keywords(text: str, keywords: list[Words]) -> bool:
    return all(keyword.lower() in text.lower() for keyword in keywords)


@instruction("keywords:frequency")
def keyword_frequency(text: str, keyword: Words, frequency: int, relation: Relation) -> bool:
    return _holds(text.lower().count(keyword.strip().lower()), relation, frequency)


@instruction("keywords:forbidden_words")
def avoids_words(text: str, forbidden_words: list[Words]) -> bool:
    return not any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE) for word in forbidden_words)


@instruction("keywords:letter_frequency")
def letter_frequency(text: str, letter: Words, let_frequency: int, let_relation: Relation) -> bool:
    return _holds(text.lower().count(letter.strip().lower()), let_relation, let_frequency)


@instruction("language:response_language")
def response_language(text: str, language: Words) -> bool:
    return is_in_language(text, language)


@instruction("length_constraints:number_sentences")
def sentence_count(text: str, num_sentences: int, relation: Relation) -> bool:
    return _holds(count_sentences(text), relation, num_sentences)


@instruction("length_constraints:number_paragraphs")
def paragraph_count(text: str, num_paragraphs: int) -> bool:
    paragraphs = _between_dividers(text, "***")
    return paragraphs is not None and len(paragraphs) == num_paragraphs


@instruction("length_constraints:number_words")
def word_count(text: str, num_words: int, relation: Relation) -> bool:
    return _holds(len(re.findall(r"\w+", text)), relation, num_words)


@instruction("length_constraints:nth_paragraph_first_word")
def paragraph_starts_with(text: str, num_paragraphs: int, nth_paragraph: PositiveInt, first_word: Words) -> bool:
    paragraphs = [part.split() for part in text.split("\n\n")]
    if sum(map(bool, paragraphs)) != num_paragraphs or nth_paragraph > num_paragraphs:
        return False
    opening = next(iter(paragraphs[nth_paragraph - 1]), "").lstrip("'\"")
    return re.split(r"""[.,?!'"]""", opening)[0].lower() == first_word.lower()


@instruction("detectable_content:number_placeholders")
def placeholder_count(text: str, num_placeholders: int) -> bool:
    return len(re.findall(r"\[[^\[\]\n]*\]", text)) >= num_placeholders


@instruction("detectable_content:postscript")
def has_postscript(text: str, postscript_marker: Words) -> bool:
    # A space may follow each inner full stop: "P. S."
    pattern = re.sub(r"\\\.(?=.)", lambda stop: rf"{stop[0]}\s?", re.escape(postscript_marker.strip()))
    return re.search(pattern, text, re.IGNORECASE) is not None


@instruction("detectable_format:number_bullet_lists")
def bullet_count(text: str, num_bullets: int) -> bool:
    return len(re.findall(r"^[^\S\n]*(?:-|\*[^*])", text, re.MULTILINE)) == num_bullets


@instruction("detectable_format:constrained_response")
def gives_set_answer(text: str) -> bool:
    return re.search(r"My answer is (yes|no|maybe)\.", text) is not None


@instruction("detectable_format:number_highlighted_sections")
def highlight_count(text: str, num_highlights: int) -> bool:
    spans = (span for stars in (r"\*", r"\*\*") for span in re.findall(rf"{stars}([^\n*]*){stars}", text))
    return sum(bool(span.strip()) for span in spans) >= num_highlights


@instruction("detectable_format:multiple_sections")
def section_count(text: str, section_spliter: Words, num_sections: int) -> bool:
    return len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", text)) >= num_sections


@instruction("detectable_format:json_format")
def is_json(text: str) -> bool:
    try:
        json.loads(re.sub(r"\A```(?:json)?|```\Z", "", text.strip(), flags=re.IGNORECASE))
    except (ValueError, RecursionError):
        return False
    return True


@instruction("detectable_format:title")
def has_title(text: str) -> bool:
    titles = (line.partition("<<")[2].rpartition(">>")[0] for line in text.split("\n"))
    return any(title.lstrip("<").rstrip(">").strip() for title in titles)


@instruction("combination:two_responses")
def gives_two_responses(text: str) -> bool:
    responses = _between_dividers(text, "******") or []
    return len(responses) == len(set(responses)) == 2


@instruction("combination:repeat_prompt")
def repeats_prompt(text: str, prompt_to_repeat: Words) -> bool:
    return text.strip().lower().startswith(prompt_to_repeat.strip().lower())


@instruction("startend:end_checker")
def ends_with(text: str, end_phrase: Words) -> bool:
    return text.strip().strip('"').lower().endswith(end_phrase.strip().lower())


@instruction("startend:quotation")
def is_quoted(text: str) -> bool:
    return re.fullmatch(r'".*"', text.strip(), re.DOTALL) is not None


@instruction("change_case:capital_word_frequency")
def capital_word_count(text: str, capital_frequency: int, capital_relation: Relation) -> bool:
    return _holds(sum(token.isupper() for token in tokens(text)), capital_relation, capital_frequency)


@instruction("change_case:english_capital")
def is_upper_case_english(text: str) -> bool:
    return text.isupper() and is_in_language(text, "en")


@instruction("change_case:english_lowercase")
def is_lower_case_english(text: str) -> bool:
    return text.islower() and is_in_language(text, "en")


@instruction("punctuation:no_comma")
def has_no_comma(text: str) -> bool:
    return "," not in text
