<?xml version="1.0" encoding="UTF-8"?>
<!-- MARC 21 bibliographic records in MARCXML to JSON objects for a search index, with
     fields like those of dc-to-json.xsl. A collection yields one for each record, whose
     href is the control number: set id-base to make ids that do not depend on the file. -->
<xsl:stylesheet version="2.0" xpath-default-namespace="http://www.loc.gov/MARC21/slim"
    xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:f="urn:harvest:crosswalks">

  <xsl:include href="json.xsl"/>

  <xsl:variable name="format" select="'MARCXML record or collection'"/>
  <xsl:variable name="metadata" select="$payload[self::record | self::collection]"/>

  <!-- Each data field with one of the tags gives a value, by joining the subfields with those codes. -->
  <xsl:variable name="fields" as="element()+">
    <field name="title" tags="245 246" codes="abnp"/>
    <field name="creator" tags="100 110 111" codes="abcdq"/>
    <field name="contributor" tags="700 710 711" codes="abcdq"/>
    <field name="subject" tags="600 610 611 630 650 651 653" codes="abcdtvxyz"/>
    <field name="description" tags="500 520" codes="ab"/>
    <field name="publisher" tags="260 264" codes="b"/>
    <field name="type" tags="336 655" codes="a"/>
    <field name="relation" tags="490 830" codes="av"/>
    <field name="identifier" tags="020 022 024 035" codes="a"/>
    <field name="rights" tags="506 540" codes="a"/>
  </xsl:variable>

  <!-- Of two records with one control number, the later wins. -->
  <xsl:template match="collection">
    <xsl:for-each-group select="record" group-by="(f:control-number(.), concat('record-', position()))[1]">
      <xsl:result-document href="{encode-for-uri(current-grouping-key())}">
        <xsl:apply-templates select="current-group()[last()]">
          <xsl:with-param name="id" select="current-grouping-key()"/>
        </xsl:apply-templates>
      </xsl:result-document>
    </xsl:for-each-group>
  </xsl:template>

  <xsl:template match="record">
    <xsl:param name="id" select="(f:control-number(.), $record-id)[1]"/>
    <!-- Leader/05 is d in a deleted record. -->
    <xsl:if test="substring(leader[1], 6, 1) != 'd'">
      <xsl:call-template name="search-document">
        <xsl:with-param name="id" select="$id"/>
        <!-- 008/07-10 is the first date, and 9999 says that it is not known yet. -->
        <xsl:with-param name="dates" select="(
            controlfield[@tag = '008']/substring(., 8, 4)[. != '9999'],
            datafield[@tag = ('260', '264')]/subfield[@code = 'c']/replace(., '^[^0-9]+', '')
            )[matches(., '^[0-9]{4}')][1]"/>
      </xsl:call-template>
    </xsl:if>
  </xsl:template>

  <xsl:template match="record" mode="fields">
    <xsl:variable name="record" select="."/>
    <xsl:for-each select="$fields">
      <xsl:variable name="tags" select="tokenize(@tags, ' ')"/>
      <xsl:variable name="codes" select="string(@codes)"/>
      <xsl:call-template name="field">
        <xsl:with-param name="name" select="@name"/>
        <xsl:with-param name="values"
            select="distinct-values(f:texts($record/datafield[@tag = $tags]/f:join(subfield[contains($codes, @code)])))"/>
      </xsl:call-template>
    </xsl:for-each>
    <xsl:call-template name="field">
      <xsl:with-param name="name" select="'language'"/>
      <xsl:with-param name="values" select="controlfield[@tag = '008']/substring(., 36, 3)[matches(., '^[a-z]{3}$')]"/>
    </xsl:call-template>
    <xsl:call-template name="field">
      <xsl:with-param name="name" select="'url'"/>
      <xsl:with-param name="values" select="f:texts(datafield[@tag = '856']/subfield[@code = 'u'])"/>
    </xsl:call-template>
  </xsl:template>

  <!-- Marks a subject's subdivisions, and drops the punctuation that led to the next subfield. -->
  <xsl:function name="f:join" as="xs:string">
    <xsl:param name="subfields" as="element()*"/>
    <xsl:variable name="parts" select="$subfields/(
        if (starts-with(../@tag, '6') and @code = ('v', 'x', 'y', 'z')) then concat('-- ', .) else string())"/>
    <xsl:sequence select="replace(string-join($parts, ' '), '[\s/:;,=]+$', '')"/>
  </xsl:function>

  <!-- 001, after the code of the organisation that assigned it (003) if there is one. -->
  <xsl:function name="f:control-number" as="xs:string?">
    <xsl:param name="record" as="element()"/>
    <xsl:sequence select="for $number in f:texts($record/controlfield[@tag = '001'])[1]
        return string-join((f:texts($record/controlfield[@tag = '003'])[1], $number), '-')"/>
  </xsl:function>
</xsl:stylesheet>
